"""What the store holds, and removing from it what nobody is using."""

import contextlib
import os
import time

from reprorun.guest.entries import Lease, Summary, read_summary
from reprorun.guest.keeper import environments
from reprorun.guest.keeper.session import Session
from reprorun.guest.layout import STORE, SUMMARY

_SEED_SECONDS = 3600
_FOLDER_BYTES_PER_FILE = 500  # an environment's own cost is its folders


def _entries(*folders: str) -> list[str]:
    return [f"{folder}/{name}" for folder in folders for name in os.listdir(f"{STORE}/{folder}")]


def _remove_if_idle(session: Session, entry: str, *, unless_ready: bool = False) -> bool:
    with Lease(writable=True) as lease:
        if not lease.try_own(entry) or (unless_ready and read_summary(entry)):
            return False
        session.remove(entry)
    return True


def sweep(session: Session) -> None:
    """Removes what killed keepers left half done."""
    for entry in _entries("staging", "envs"):
        with contextlib.suppress(OSError):
            # The shell that unpacks the toolkit holds no lease, so only its age tells that it is dead.
            seeding = "/seed" in entry and time.time() - os.stat(f"{STORE}/{entry}").st_ctime < _SEED_SECONDS
            if entry != "staging/turns" and not seeding and not os.path.exists(f"{STORE}/{entry}/{SUMMARY}"):
                _remove_if_idle(session, entry, unless_ready=True)


def _needs(environment: Summary) -> list[str]:
    return [environment["interpreter"], *environment["packages"]]


def discard(session: Session, entries: list[str]) -> None:
    """Takes damaged entries out of use, with every environment that links to them."""
    dependants = [entry for entry, summary in environments.listing() if set(_needs(summary)) & set(entries)]
    for entry in entries + dependants:
        with contextlib.suppress(FileNotFoundError):
            os.remove(f"{STORE}/{entry}/{SUMMARY}")
    sweep(session)


def usage(session: Session, last_used: dict[str, float]) -> list[Summary]:
    """Every entry with its size and last use. Only the runner knows when a cell last ran in an environment."""
    rows = {}
    for entry in _entries("prefixes", "packages", "envs"):
        with contextlib.suppress(FileNotFoundError):
            summary = read_summary(entry) or {}
            stored = os.stat(f"{STORE}/{entry}/{SUMMARY}" if summary else f"{STORE}/{entry}").st_mtime
            size = summary.get("bytes", _FOLDER_BYTES_PER_FILE * sum(summary.get("packages", {}).values()))
            with Lease(writable=True) as lease:
                used = max(stored, last_used.get(entry, 0)) if lease.try_own(entry) else time.time()
            rows[entry] = {"entry": entry, "bytes": size, "used": used}
    for entry, summary in environments.listing():
        for needed in _needs(summary):
            if entry in rows and needed in rows:
                rows[needed]["used"] = max(rows[needed]["used"], rows[entry]["used"])
    return list(rows.values())


def prune(session: Session, last_used: dict[str, float], before: float) -> list[Summary]:
    """Removes the idle entries that were last used before a time."""
    old = [row for row in usage(session, last_used) if row["used"] < before]
    removed = [
        row for row in old if row["entry"].startswith("envs/") and _remove_if_idle(session, row["entry"])
    ]
    # Removing a package frees nothing while an environment links to its files.
    linked = {needed for _, summary in environments.listing() for needed in _needs(summary)}
    others = [row for row in old if not row["entry"].startswith("envs/") and row["entry"] not in linked]
    return removed + [row for row in others if _remove_if_idle(session, row["entry"])]
