"""Recognises a suite file, also after its checkout has moved."""

import json
import os
from dataclasses import dataclass

from reprorun.history.runs import History


@dataclass(frozen=True)
class SuiteIdentity:
    path: str  # absolute
    origin: str | None  # a digest of its repository's address and its path in there
    marks: tuple[str, ...]  # digests of its text and of each repro, some of which outlive any one edit


def find_suite(history: History, identity: SuiteIdentity) -> tuple[int | None, str | None]:
    """Its serial, and the engine that `auto` chose for it before."""
    ranked = [
        (rank, serial, engine)
        for serial, path, origin, marks, engine in history.query(
            "SELECT serial, path, origin, marks, engine FROM suites"
        )
        if (rank := _likeness(identity, SuiteIdentity(json.loads(path), origin, tuple(json.loads(marks)))))
    ]
    return max(ranked)[1:] if ranked else (None, None)


def _likeness(now: SuiteIdentity, known: SuiteIdentity) -> int:
    """0 for another suite. A copy is another suite while its original is still in place."""
    shared = len(set(now.marks) & set(known.marks))
    if now.origin and now.origin == known.origin:
        return 1 << 31
    # Build machines check one project after another out into the same folder.
    other_repository = bool(now.origin and known.origin)
    if now.path == known.path:
        return 0 if other_repository and not shared else 1 << 30
    return 0 if os.path.lexists(known.path) else shared


def enrol_suite(history: History, identity: SuiteIdentity, chosen_engine: str | None = None) -> int:
    with history.transaction() as connection:
        serial, engine = find_suite(history, identity)
        # As JSON, because a path need not be valid text.
        row = json.dumps(identity.path), identity.origin, json.dumps(identity.marks), engine or chosen_engine
        return connection.execute("REPLACE INTO suites VALUES (?, ?, ?, ?, ?)", (serial, *row)).lastrowid or 0
