"""Rows of a name and a version: pip list, poetry show, pdm list, session_info, Markdown tables."""

import re
from dataclasses import replace

from reprorun.intake.listing import VERSION, Listing, Trust, as_local, listing_of, take_run
from reprorun.intake.modules import normalise
from reprorun.intake.page import Page
from reprorun.intake.roles import clause_role, role_by_time
from reprorun.intake.vocabulary import POPULAR, stated_package
from reprorun.model.report import Entry

_NAME = r"[A-Za-z0-9_][\w.-]{0,99}+"
_ROW = re.compile(
    rf"\s*({_NAME})(?:\s+\(!\))?\s++(?:v?({VERSION})|NA|unknown|\(({VERSION})(?:, ([^)]+))?\))(?:\s+(.*))?"
)
_HEADER = re.compile(r"(?i)^\W*(?:package|name|library|module|dependency|component)s?(?: name)?\W+version\b")
_LISTS = re.compile(r"\b(?:pip\d?|pdm|pipx|rye) list|poetry show")
_BARS = re.compile(r"[|\u2502\u2503]")
_PATH = re.compile(r"(?:-e )?(?:/|~/|[A-Za-z]:[\\/]|file:)")


def read_table(page: Page, start: int) -> Listing | None:
    line = page.lines[start]
    if not installed_row(line):
        return None
    above = page.before(start, 4)
    headed = any(_HEADER.search(text) or _LISTS.search(text) for text in above)
    near = page.lines[start : min(start + 4, page.block_at(start).end)]
    rows = [found for found in map(_ROW.fullmatch, map(_without_bars, near)) if found]
    described = (len(rows) > 1 and all(row[5] and "  " in row[0].strip() and row[2] for row in rows)) or any(
        row[5] and len(row[5].split()) > 2 and _is_aligned(rows) for row in rows
    )
    if (headed and not _BARS.search(line)) or (headed and "\u2502" in line):
        return listing_of(page, take_run(page, start, installed_row), Trust.INVENTORY)
    if not _looks_like_versions(rows, headed) or (
        rows[0][5] and not described and not _is_remark(rows[0][5])
    ):
        return None
    if described or all(row[3] for row in rows):
        return listing_of(page, take_run(page, start, installed_row), Trust.INVENTORY)
    run = take_run(page, start, _module_row)
    if not page.block_at(start).fenced and not _is_aligned(rows):
        run.entries = {name: replace(entry, rough=True) for name, entry in run.entries.items()}
        run.unread = []
    return listing_of(page, run, Trust.DUMP, "partial")


def read_comparison(page: Page, start: int) -> list[Listing]:
    """A table with a column for each side, such as `| package | works | fails |`."""
    header = next(iter(page.before(start, 2)[-1:]), "")
    header = next((line for line in page.before(start, 2) if re.search(r"[A-Za-z]", line)), header)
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
    found = _ROW.fullmatch(_without_bars(line))
    if not found:
        return None
    version = found[2] or found[3]
    if found[1].lower() == "python":
        return [Entry("python", version)]
    if found[5] and not _is_remark(found[5]):
        return None
    # pip list shows the empty stand-ins, such as sklearn 0.0, under their own names.
    name = normalise(found[1]) if version and version.startswith("0.0") else stated_package(found[1])
    if name and found[5] and _PATH.match(found[5]):
        return installed_row(line)
    return [Entry(name, version, rough=name == "opencv-python")] if name else []


def _cells(line: str) -> list[str]:
    parts = _BARS.split(line) if _BARS.search(line) else re.split(r"\s{2,}|\t", line)
    return [cell for part in parts if (cell := part.strip(" *`"))]


def _without_bars(line: str) -> str:
    return (
        "  ".join(_cells(line))
        if line.lstrip()[:1] in "|\u2502" or (" | " in line[:40] and "ython" not in line[:7])
        else line.rstrip()
    )


def _is_remark(text: str) -> bool:
    return bool(text.startswith(("(", "#")) or _PATH.match(text))


def _is_aligned(rows: list[re.Match[str]]) -> bool:
    return (
        len(rows) > 1
        and len({row.start(2) for row in rows}) == 1
        and any("  " in row[0].strip() for row in rows)
    )


def _looks_like_versions(rows: list[re.Match[str]], headed: bool) -> bool:
    named = [(stated_package(row[1]), row[2] or row[3] or "") for row in rows]
    if any(name in POPULAR and "." in version for name, version in named):
        return len(rows) > 1 or headed or not rows[0][5]
    exact = sum(bool(name and re.match(r"\d+\.\d+\.\d+(?!\.\d+$|\d)", version)) for name, version in named)
    return exact > 1 or (headed and bool(rows))
