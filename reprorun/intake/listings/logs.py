"""What install logs say was installed: pip, uv, poetry, pdm, and pytest's header."""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from reprorun.intake.listings.listing import VERSION, Listing, Trust, as_local, partial
from reprorun.intake.modules import normalise
from reprorun.intake.page import Page
from reprorun.intake.requirements import NAME, read_requirement
from reprorun.intake.vocabulary import POPULAR
from reprorun.model.report import Entry

_DASHED = re.compile(
    r"([A-Za-z0-9][\w.-]{0,99}?)-((?:\d+!)?\d+(?:\.[\w.+]+(?:-\d+|-?(?:post|dev|rc)\d*)?|\w*))"
)
_SUCCESS = re.compile(r"Successfully (un)?installed ([^\n]+)")
_SATISFIED = re.compile(
    rf"Requirement already (?:satisfied|up-to-date)[^:\n]{{0,40}}: ({NAME})[^\n]{{0,2000}}\(({VERSION})\)"
)
_UV_SUMMARY = re.compile(r"nstalled \d+ packages? in [^\n]*")
_UV_ROW = re.compile(r"\s*([-+~]) (\S+(?: @ \S+)?)(?: \(from (\S+)\))?\s*")
_STEP = re.compile(
    rf"\n {{0,8}}[-\u2022\u2714] (Install|Updat|Downgrad|Remov)(?:ing|e)? ({NAME}) \(?"
    rf"(?:[^\n()>]{{1,200}} -> )?({VERSION})(?: ([^\n)]+))?(?:\)|(?<=successful))"
)
_HAVE = re.compile(rf"but you(?:'ll)? have ({NAME}) ({VERSION}) which")
_PYTEST = re.compile(r"\nplatform \w+ -- Python [^,\n]+, ([^\n]+)")
_PLUGINS = re.compile(r"\nplugins: ([^\n]+)")
_OWN_PLUGINS = POPULAR | {
    "faker",
    "typeguard",
    "jaxtyping",
    "langsmith",
    "nbval",
    "pyfakefs",
    "time-machine",
    "respx",
    "requests-mock",
    "syrupy",
    "xdoctest",
    "flaky",
}
_FOR_BUILD = re.compile(r"Installing (?:build|backend) dep")


class _Step(NamedTuple):
    start: int
    end: int
    entries: Sequence[Entry]
    removed: Sequence[str] = ()


def read_logs(page: Page) -> Iterator[Listing]:
    """Steps on neighbouring lines make one listing, in which the last install of a package wins."""
    entries: dict[str, Entry] = {}
    removed: list[str] = []
    start = end = 0
    for step in [*sorted(_steps(page), key=lambda step: step.start), _Step(sys.maxsize, 0, [])]:
        if step.start > end or not end:
            if end:
                yield replace(partial(entries.values(), Trust.LOG, start, end), removed=tuple(removed))
            entries, removed, start = {}, [], step.start
        for name in step.removed:
            entries.pop(name, None)
            removed.append(name)
        entries.update((entry.name, entry) for entry in step.entries)
        end = max(end, step.end)
    for index, found in page.find(_PYTEST):
        yield partial(dashed_entries(found[1].partition(" -- ")[0]), Trust.DUMP, index, index + 1)
    for index, found in page.find(_PLUGINS):
        yield partial(map(_plugin, dashed_entries(found[1])), Trust.DUMP, index, index + 1)


def dashed_entries(text: str) -> list[Entry]:
    """The leading words of the form `name-1.2.3`."""
    entries = []
    for word in text.replace(",", " ").split():
        found = _DASHED.fullmatch(word.rstrip("."))
        if not found:
            break
        entries.append(Entry(normalise(found[1]), found[2]))
    return entries


def _pip_result(page: Page, index: int, found: re.Match[str]) -> _Step:
    entries, end = dashed_entries(found[2]), index + 1
    if found[1]:
        return _Step(index, end, [], [entry.name for entry in entries])
    # pip -v also logs what it installs to build a package, which is gone afterwards.
    if page.lines[index].startswith(" ") and any(_FOR_BUILD.search(line) for line in page.after(end, 4)):
        return _Step(index, end, [])
    while end < len(page.lines):  # a terminal may have wrapped the line
        more = dashed_entries(page.lines[end])
        if not more or len(more) < len(page.lines[end].split()):
            break
        entries += more
        end += 1
    return _Step(index, end, entries)


def _uv_result(page: Page, start: int) -> _Step:
    entries, removed, end = [], [], start
    while end < len(page.lines) and (row := _UV_ROW.fullmatch(page.lines[end])):
        end += 1
        if entry := read_requirement(row[2]):
            if row[1] == "-":
                removed.append(entry.name)
            else:
                source = read_requirement(f"{entry.name} @ {row[3]}") if row[3] else None
                entries.append(replace(source, version=entry.version) if source else entry)
    return _Step(start - 1, end, entries, removed)


def _plugin(entry: Entry) -> Entry:
    """pytest prints its plugins without their `pytest-`."""
    is_own = entry.name in _OWN_PLUGINS or "pytest" in entry.name
    return entry if is_own else replace(entry, name=f"pytest-{entry.name}")


def _steps(page: Page) -> Iterator[_Step]:
    for index, found in page.find(_SUCCESS):
        yield _pip_result(page, index, found)
    for pattern in (_SATISFIED, _HAVE):
        for index, found in page.find(pattern):
            yield _Step(index, index + 1, [Entry(normalise(found[1]), found[2])])
    for index, _ in page.find(_UV_SUMMARY):
        yield _uv_result(page, index + 1)
    for index, found in page.find(_STEP):
        entry = Entry(normalise(found[2]), found[3])
        if found[1] == "Remov":
            yield _Step(index, index + 1, [], [entry.name])
        else:
            is_project = (found[4] or "").startswith(("/", "."))
            yield _Step(index, index + 1, [as_local(entry, found[4]) if is_project else entry])
