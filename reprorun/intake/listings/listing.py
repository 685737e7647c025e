"""A listing, and how far a run of rows reaches."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

from reprorun.intake.page import POST_BREAK, Page, command_of
from reprorun.intake.roles import Role, line_role
from reprorun.model.report import Entry, Freeze, FreezeKind, UnreadLine

VERSION = r"\d[\w.+!~-]{0,60}+"

_NOISE = re.compile(
    r"\s*(?:#|[-=_+|:\u2500-\u257f\s]+$|(?:WARNING|DEPRECATION|ERROR|NOTE|[Ww]arning|[Nn]ote)\b[:!]"
    r"|\[notice\]"
    r"|You (?:are using|should consider)|Using Python|\(\*\) |Package\s+Version|Name\s+Version|@EXPLICIT)"
)
_CUT = re.compile(r"\W*(?:\.\.\.|\u2026|<?snip|truncated|etc\b)")
_ROW_LIKE = re.compile(r"\s*[\w.\[\]-]+(?:\s*[=<>~@]|\s+v?\d|\s{2,}\S)")
_FILTERED = re.compile(
    r"(?i)grep|findstr|select-string|\brg\b|\bhead\b|\btail\b|relevant|excerpt|trimmed|partial|abridged"
    r"|subset|outdated|--not-required|--top-level|--depth"
)


class Trust(IntEnum):
    """Which listing is believed when two of one environment disagree."""

    PROSE = 0
    TYPED = 1
    COMMAND = 2
    DUMP = 3
    LOG = 4
    CONDA = 5
    INVENTORY = 6


@dataclass(frozen=True)
class Listing:
    freeze: Freeze
    trust: Trust
    start: int
    end: int
    role: Role | None = None  # when the listing itself tells, as a diff does
    removed: tuple[str, ...] = ()  # packages that it says are absent


@dataclass
class Run:
    """Rows as they are gathered. A row is a list of entries: it is empty for a C library."""

    start: int
    end: int
    entries: dict[str, Entry] = field(default_factory=dict)
    unread: list[UnreadLine] = field(default_factory=list)
    rows: int = 0
    cut: bool = False


RowReader = Callable[[str], Sequence[Entry] | None]


def take_run(page: Page, start: int, read_row: RowReader) -> Run:
    """The rows from `start` on. An unreadable line among them is noted; a label or a new listing ends them."""
    run = Run(start, start)
    block = page.block_at(start)
    skipped: list[UnreadLine] = []
    gap = False
    for index in range(start, block.end):
        line = page.lines[index]
        if not line.strip():
            gap = True
            if skipped:
                break
        elif (row := read_row(line)) is not None:
            if _starts_again(run, row, gap):
                break
            for entry in row:
                keep(run.entries, entry)
            run.unread += skipped
            run.end, run.rows, skipped, gap = index + 1, run.rows + 1, [], False
        elif index in page.code or _ends_run(line) or not run.rows:
            break
        elif _CUT.match(line):
            run.cut = True
        elif not _NOISE.match(line):
            if len(skipped) > 4 or (gap and not _ROW_LIKE.match(line)):
                break
            skipped.append(UnreadLine(index + 1, line.strip()[:200]))
    for last in skipped:
        if last.number == run.end + 1 and _ROW_LIKE.match(last.text):
            run.unread.append(last)
            run.end += 1
    return run


def keep(entries: dict[str, Entry], entry: Entry) -> None:
    """Adds the entry, unless an earlier one says at least as much."""
    key = f"{entry.name};{entry.marker}" if entry.marker else entry.name
    earlier = entries.get(key)
    if earlier is None or (entry.version and not earlier.version):
        entries[key] = entry
    elif entry.version and earlier.origin == "conda" and entry.origin != "conda":
        entries[key] = entry  # pip installed it over conda's


def listing_of(page: Page, run: Run, trust: Trust, kind: FreezeKind = "record") -> Listing:
    entries = dict(run.entries)
    python = entries.pop("python", Entry("python")).version
    if kind == "record" and (run.cut or is_filtered(page, run.start)):
        kind = "partial"
    freeze = Freeze(tuple(entries.values()), kind=kind, python=python, unread=tuple(run.unread))
    return Listing(freeze, trust, run.start, run.end)


def partial(entries: Iterable[Entry], trust: Trust, start: int, end: int) -> Listing:
    return Listing(Freeze(tuple(entries), kind="partial"), trust, start, end)


def is_filtered(page: Page, start: int) -> bool:
    return any(_FILTERED.search(line) for line in page.before(start, 3))


def as_local(entry: Entry, path: str | None) -> Entry:
    return replace(entry, origin="local", url=path)


def _ends_run(line: str) -> bool:
    text = line.strip()
    if (
        text == POST_BREAK
        or text.startswith(("# packages in env", ">>>", "###"))
        or command_of(line) is not None
    ):
        return True
    if _NOISE.match(line):
        return (
            text.startswith(("#", "==", "--"))
            and len(text) < 60
            and "via" not in text
            and bool(line_role(text))
        )
    return text.rstrip("*_").endswith(":") or (not _ROW_LIKE.match(line) and bool(line_role(text)))


def _starts_again(run: Run, row: Sequence[Entry], gap: bool) -> bool:
    for entry in row:
        earlier = run.entries.get(entry.name)
        if earlier and earlier.version and entry.version and not entry.marker:
            if gap and entry.name == next(iter(run.entries)):
                return True
            if earlier.version != entry.version and "conda" not in (earlier.origin, entry.origin):
                return True
    return False
