"""A result as it reads, before any format lays it out. All text in it is raw: each format escapes it.

These are named tuples, which cost a fraction of what dataclasses do at start-up.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import date
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from reprorun.render.text import count

Tone = Literal["plain", "good", "bad", "warn", "dim", "strong", "code"]
T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


class Span(NamedTuple):
    text: str
    tone: Tone = "plain"
    link: str | None = None  # a web address, or "#" and a Section's anchor


class Strip(NamedTuple):
    """A cell's nights, oldest first, in the marks of reprorun.model.night."""

    marks: str
    days: Sequence[date]  # its last day is the last mark's

    @property
    def recent(self) -> str:
        """As many marks as a column of text has room for."""
        return self.marks.rjust(len(self.days), "-")[-14:]


def strip_legend() -> Span:
    from reprorun.model.night import MARKS

    return Span("Nights, oldest first: " + "  ".join(f"{mark} {name}" for mark, name in MARKS.items()), "dim")


Line: TypeAlias = Sequence[str | Span]


class Paragraph(NamedTuple):
    line: Line


class Hint(NamedTuple):
    """A command for whoever has this run in their history, so not for a reply or a web page."""

    purpose: str
    command: str


class Items(NamedTuple):
    lines: Sequence[Line]


class Code(NamedTuple):
    text: str
    caption: str = ""
    kind: Literal["excerpt", "diff", "verbatim"] = "excerpt"  # verbatim text is never wrapped


class Row(NamedTuple):
    fields: Sequence[str | Span | Strip]
    notable: bool = False  # kept first when a format has no room for every row


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Row]
    numeric: Sequence[int] = ()  # the columns that align right


class Figure(NamedTuple):
    name: str
    png: bytes


class Section(NamedTuple):
    title: Line
    blocks: Sequence["Block"]
    tone: Tone = "plain"
    folded: bool = False
    anchor: str | None = None


Block: TypeAlias = Paragraph | Hint | Items | Code | Grid | Figure | Section


class Page(NamedTuple):
    title: str
    about: Line  # which run this is
    verdict: Line
    tone: Tone
    grid: Grid | None
    blocks: Sequence[Block]
    lead: Sequence[Block] = ()  # stays with the verdict, whichever side of the grid that is on
    tally: str = ""  # the counts behind the verdict


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def section(title: str, blocks: Sequence[Block], *, folded: bool = False) -> list[Block]:
    """A section, or nothing when it would be empty."""
    return [Section([title], blocks, folded=folded)] if blocks else []


def items(lines: Sequence[Line], most: int | None = None) -> list[Block]:
    if most is not None and len(lines) > most + 1:
        lines = [*lines[:most], [Span(f"and {len(lines) - most:,} more", "dim")]]
    return [Items(lines)] if lines else []


def code(text: str, caption: str) -> list[Block]:
    return [Code(text, caption)] if text.strip() else []


def left_out(number: int, noun: str) -> list[Block]:
    return [Paragraph([Span(f"Not shown: {count(number, noun)}.", "dim")])] if number > 0 else []


def web_link(span: Span) -> str | None:
    """The span's address, if it is one that a reader can safely follow."""
    from urllib.parse import quote

    if span.link and span.link.startswith(("https://", "http://")):
        return quote(span.link, safe="/:?=&#%+,;", errors="replace")
    return None
