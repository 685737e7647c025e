"""This machine's state: its health, its disk and its recorded runs."""

from collections.abc import Sequence
from datetime import UTC, datetime

from reprorun.model.result import RunSummary
from reprorun.model.upkeep import Finding, Item
from reprorun.render.page import Grid, Hint, Items, Line, Page, Row, Span, Tone, grouped, section
from reprorun.render.text import count
from reprorun.sizes import show_size

_TONES: dict[str, Tone] = {"ok": "good", "limited": "warn", "unusable": "bad"}


def describe_findings(findings: Sequence[Finding], engine: str | None) -> Page:
    lines: list[Line] = [
        [f"{each.subject}: ", Span(each.state, _TONES[each.state]), f". {each.detail}"] for each in findings
    ]
    verdict = f"reprorun will use {engine}." if engine else "No engine is usable. Mend either one."
    return Page("Doctor", ["this machine"], [verdict], "good" if engine else "bad", None, [Items(lines)])


def _day(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d}"


def describe_usage(items: Sequence[Item], limit: int) -> Page:
    kinds = [
        Row(
            [
                kind,
                str(len(own)),
                show_size(sum(item.bytes for item in own)),
                _day(min(item.used for item in own)),
            ]
        )
        for kind, own in grouped(items, lambda item: item.kind).items()
    ]
    largest = [
        Row([item.name, show_size(item.bytes), _day(item.used)])
        for item in sorted(items, key=lambda item: -item.bytes)[:10]
    ]
    blocks = section("Largest", [Grid(["name", "size", "last used"], largest, (1,))])
    verdict = f"{show_size(sum(item.bytes for item in items))} in use, of a limit of {show_size(limit)}."
    grid = Grid(["kind", "items", "size", "oldest use"], kinds, (1, 2))
    hint = Hint("To free space", "reprorun cache prune --older-than 30d")
    return Page("Cache", ["the store and caches"], [verdict], "plain", grid, [*blocks, hint])


def describe_runs(runs: Sequence[RunSummary]) -> Page:
    rows = [
        Row(
            [
                run.id,
                run.kind,
                run.name,
                run.engine,
                ", ".join(f"{n} {name}" for name, n in run.outcomes.items()),
            ]
        )
        for run in runs
    ]
    grid = Grid(["run", "kind", "repro", "engine", "cells"], rows) if rows else None
    verdict = f"{count(len(runs), 'run')}." if runs else "No run is recorded yet."
    return Page("History", ["newest first"], [verdict], "plain", grid, [])
