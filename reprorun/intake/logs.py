"""What install logs say was installed: pip, uv, poetry, pdm, and pytest's header."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reprorun.intake.listing import VERSION, Listing, Trust, partial
from reprorun.intake.modules import normalise
from reprorun.intake.page import Page
from reprorun.intake.requirements import NAME, read_requirement
from reprorun.intake.vocabulary import POPULAR
from reprorun.model.report import Entry

_DASHED = re.compile(r"([A-Za-z0-9][\w.-]{0,99}?)-(\d[\w.+!]*(?:-\d+|-?(?:post|dev|rc)\d*)?)")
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


def read_logs(page: Page) -> Iterator[Listing]:
    for index, found in page.find(_SUCCESS):
        yield from _pip_result(page, index, found)
    for pattern in (_SATISFIED, _HAVE):
        for index, found in page.find(pattern):
            yield partial([Entry(normalise(found[1]), found[2])], Trust.LOG, index, index + 1)
    for index, _ in page.find(_UV_SUMMARY):
        yield _uv_result(page, index + 1)
    for index, found in page.find(_STEP):
        entry = Entry(normalise(found[2]), found[3])
        if (found[4] or "").startswith(("/", ".")):
            entry = replace(entry, origin="local", url=found[4])
        step = partial([] if found[1] == "Remov" else [entry], Trust.LOG, index, index + 1)
        yield replace(step, removed=(entry.name,)) if found[1] == "Remov" else step
    for index, found in page.find(_PYTEST):
        yield partial(dashed_entries(found[1].partition(" -- ")[0]), Trust.DUMP, index, index + 1)
    for index, found in page.find(_PLUGINS):
        yield partial(map(_plugin, dashed_entries(found[1])), Trust.DUMP, index, index + 1)


def dashed_entries(text: str) -> list[Entry]:
    """The leading words of the form `name-1.2.3`."""
    entries = []
    for word in text.replace(",", " ").split():
        name, _, version = word.rstrip(".").rpartition("-")
        if (
            re.fullmatch(NAME, name)
            and re.match(r"\d+(?:\.|$)", version)
            and not re.search(r"-\d+\.[\d.]+$", name)
        ):
            entries.append(Entry(normalise(name), version))
        elif found := _DASHED.fullmatch(word):
            entries.append(Entry(normalise(found[1]), found[2]))
        else:
            break
    return entries


def _pip_result(page: Page, index: int, found: re.Match[str]) -> Iterator[Listing]:
    entries, end = dashed_entries(found[2]), index + 1
    if found[1]:
        yield replace(partial([], Trust.LOG, index, end), removed=tuple(entry.name for entry in entries))
        return
    # pip -v also logs what it installs to build a package, which is gone afterwards.
    if page.lines[index].startswith(" ") and re.search(
        r"Installing (?:build|backend) dep", " ".join(page.after(end, 4))
    ):
        return
    while (
        end < len(page.lines)
        and (more := dashed_entries(page.lines[end]))
        and len(more) == len(page.lines[end].split())
    ):
        entries += more
        end += 1
    yield partial(entries, Trust.LOG, index, end)


def _uv_result(page: Page, start: int) -> Listing:
    entries, removed, end = [], [], start
    while end < len(page.lines) and (row := _UV_ROW.fullmatch(page.lines[end])):
        end += 1
        if entry := read_requirement(row[2]):
            if row[1] == "-":
                removed.append(entry.name)
            else:
                source = read_requirement(f"{entry.name} @ {row[3]}") if row[3] else None
                entries.append(replace(source, version=entry.version) if source else entry)
    return replace(partial(entries, Trust.LOG, start - 1, end), removed=tuple(removed))


def _plugin(entry: Entry) -> Entry:
    """pytest prints its plugins without their `pytest-`."""
    is_own = entry.name in _OWN_PLUGINS or "pytest" in entry.name
    return entry if is_own else replace(entry, name=f"pytest-{entry.name}")
