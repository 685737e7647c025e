"""A cell's nights, each with how its lock differs from the night before."""

from dataclasses import replace

from reprorun.history import History
from reprorun.history.nights import find_series, read_series
from reprorun.model.night import Timeline
from reprorun.nightly.changes import lock_changes


def read_timelines(history: History, name: str, cell: int | None, limit: int) -> list[Timeline]:
    return [_timeline(history, series, limit) for series in find_series(history, name, cell)]


def _timeline(history: History, series: int, limit: int) -> Timeline:
    timeline, entries = read_series(history, series, limit + 1)
    nights, before = [], None
    for entry in reversed(entries):
        changes = lock_changes(before, entry.lock) if before and entry.lock else ()
        nights.append(replace(entry.night, changes=changes))
        before = entry.lock or before
    return replace(timeline, nights=tuple(reversed(nights))[:limit])
