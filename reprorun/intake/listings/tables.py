"""Rows of a name and a version: pip list, poetry show, pdm list, session_info, Markdown tables."""

import re
from dataclasses import replace
from itertools import pairwise, takewhile

from reprorun.intake.listings.listing import VERSION, Listing, Run, Trust, as_local, listing_of, take_run
from reprorun.intake.modules import normalise
from reprorun.intake.page import Page
from reprorun.intake.roles import clause_role, role_by_time
from reprorun.intake.vocabulary import POPULAR, stated_package
from reprorun.model.report import Entry

_NAME = r"[A-Za-z0-9_][\w.-]{0,99}+"
_ROW = re.compile(
    rf"\s*({_NAME})(?:\s+(?:\(!\)|\u2705))?\s++(?:v?({VERSION})(?:[<>=]\S*)?|NA|unknown|\(({VERSION})"
    rf"(?:, ([^)]+))?\))(?:\s+(.*))?"
)
_HEADER = re.compile(r"(?i)^\W*(?:package|name|library|module|dependency|component)s?(?: name)?\W+version\b")
_LISTS = re.compile(r"\b(?:pip\d?|pdm|pipx|rye) list|poetry show")
_BARS = re.compile(r"[|\u2502\u2503]")
_PATH = re.compile(r"(?:-e )?(?:/|~/|[A-Za-z]:[\\/]|file:)")
_ABSENT = re.compile(
    rf"(?i)\s*{_NAME}\s+\W{{0,3}}(?:not (?:installed|found|available)|none|missing|n/a|unavailable|-+)\W*"
)
_ONE_LINE = re.compile(r"Package +Version(?: +[A-Za-z]+)* +-+(?: +-+)+ ")
_WINDOW = 12


def read_table(page: Page, start: int) -> Listing | None:
    line = page.lines[start]
    if header := _ONE_LINE.search(line[:300]):
        pairs = re.findall(rf"(?<!\S)({_NAME}) +({VERSION})(?: +(/\S+))?", line[header.end() :])
        entries = [entry for pair in pairs for entry in installed_row(" ".join(pair)) or ()]
        return listing_of(
            page, Run(start, start + 1, {entry.name: entry for entry in entries}), Trust.INVENTORY
        )
    if not installed_row(line):
        return None
    above = page.before(start, 4)
    headed = any(_HEADER.search(text) or _LISTS.search(text) for text in above)
    near = takewhile(str.strip, page.lines[start : min(start + _WINDOW, page.block_at(start).end)])
    rows = [found for found in map(_ROW.fullmatch, map(_without_bars, near)) if found]
    if (headed and "|" not in line[:40]) or (_has_versions(rows, above) and _is_from_a_tool(rows)):
        return listing_of(page, take_run(page, start, installed_row), Trust.INVENTORY)
    if not (headed or _has_versions(rows, above)) or _module_row(line) is None:
        return None
    run = take_run(page, start, _module_row)
    if not _is_aligned(rows):
        run.entries = {name: replace(entry, rough=True) for name, entry in run.entries.items()}
    # Free text between the rows of a dump is the rule, not damage.
    run.unread = []
    return listing_of(page, run, Trust.DUMP, "partial")


def read_comparison(page: Page, start: int) -> list[Listing]:
    """A table with a column for each side, such as `| package | works | fails |`."""
    if len(_cells(page.lines[start])) < 3:
        return []
    header = next((line for line in page.before(start, 2) if re.search(r"[A-Za-z]", line)), "")
    titles = _cells(header)
    roles = [clause_role(title) or role_by_time([title]) for title in titles]
    if not {"good", "bad"} <= set(roles) or not _module_row(" ".join(_cells(page.lines[start])[:2]) + " "):
        return []
    listings = []
    for role in ("bad", "good"):
        place = roles.index(role) - len(titles)

        def column(line: str, place: int = place) -> list[Entry] | None:
            cells = _cells(line)
            if len(cells) <= -place:
                return None
            return _module_row(f"{cells[0]} {cells[place]}") or []

        listings.append(
            replace(listing_of(page, take_run(page, start, column), Trust.DUMP, "partial"), role=role)
        )
    return listings


def installed_row(line: str) -> list[Entry] | None:
    """A row of a tool that prints packages under their own names."""
    found = _ROW.fullmatch(_without_bars(line))
    if not found or not (found[2] or found[3]):
        return None
    entry = Entry(normalise(found[1]), found[2] or found[3])
    place = (found[4] or found[5] or "").strip()
    is_project = _PATH.match(place) and not re.search(r"(?:site|dist)-packages[\\/]?(?:\s+\w+)?$", place)
    return [as_local(entry, re.split(r"\s{2,}", place)[0].removeprefix("-e ")) if is_project else entry]


def _module_row(line: str) -> list[Entry] | None:
    """A row that may name a module, or something that is no package at all."""
    text = _without_bars(line)
    found = _ROW.fullmatch(text)
    if not found:
        return [] if _ABSENT.fullmatch(text) else None
    version = found[2] or found[3]
    if found[5] and not _is_remark(found[5]):
        return None
    if found[1].lower() == "python":
        return [Entry("python", version)] if re.match(r"3\.\d", version or "") else []
    # pip list shows the empty stand-ins, such as sklearn 0.0, under their own names.
    name = normalise(found[1]) if version in ("0.0", "0.0.1") else stated_package(found[1])
    if not name or (version and "." not in version and name != "pywin32"):
        return []
    if found[5] and _PATH.match(found[5]):
        return installed_row(line)
    return [Entry(name, version, rough=name == "opencv-python")]


def _cells(line: str) -> list[str]:
    parts = _BARS.split(line) if _BARS.search(line) else re.split(r"\s{2,}|\t", line)
    return [cell for part in parts if (cell := part.strip(" *`"))]


def _without_bars(line: str) -> str:
    text = line.strip()
    if text[:1] in "|\u2502" or (" | " in text[:40] and "ython" not in text[:7]):
        return "  ".join(_cells(text))
    return (
        text
        if text[0].isalpha()
        else re.sub(r"^(?:[-*+] |[^\x00-\x7f\w]+)\s*", "", text).replace("`", "").replace("**", "")
    )


def _is_remark(text: str) -> bool:
    return bool(text.startswith(("(", "#", "[", "|")) or _PATH.match(text))


def _is_aligned(rows: list[re.Match[str]]) -> bool:
    return (
        len(rows) > 1
        and len({row.start(2) for row in rows}) == 1
        and any("  " in row[0].strip() for row in rows)
    )


def _is_from_a_tool(rows: list[re.Match[str]]) -> bool:
    """pip and poetry sort their rows, and never print a module's name or leave out a version."""
    names = [normalise(row[1]) for row in rows]
    if len(rows) < 2 or not all(row[2] or row[3] for row in rows):
        return False
    in_order = sum(first < second for first, second in pairwise(names)) >= 0.8 * (len(names) - 1)
    if all(row[3] for row in rows) or (
        in_order and sum(bool(row[5] and not _is_remark(row[5])) for row in rows) * 2 > len(rows)
    ):
        return True
    is_modules = any(
        row[1].lower() == "python" or stated_package(row[1]) not in (None, name)
        for row, name in zip(rows, names, strict=True)
    )
    return in_order and len(rows) > 3 and _is_aligned(rows) and not is_modules


def _has_versions(rows: list[re.Match[str]], above: list[str]) -> bool:
    """Whether the rows are packages, and not a program's output."""
    named = [(stated_package(row[1]), row[2] or row[3] or "") for row in rows]
    if any(name in POPULAR and "." in version for name, version in named):
        return True
    exact = sum(bool(name and re.match(r"\d+\.\d+\.\d+(?!\.\d+$|\d)", version)) for name, version in named)
    return exact + any(_ABSENT.fullmatch(line) or "ependencies" in line for line in above[:1]) > 1
