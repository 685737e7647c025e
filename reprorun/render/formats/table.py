"""A page laid out for a terminal."""

import re
from collections.abc import Iterator, Sequence

from reprorun.render.page import (
    Block,
    Code,
    Figure,
    Grid,
    Hint,
    Items,
    Line,
    Page,
    Paragraph,
    Section,
    Span,
    Strip,
    Tone,
    strip_legend,
)
from reprorun.render.text import columns, one_line, plain

_COLOURS = {"good": "32", "bad": "1;31", "warn": "33", "dim": "2", "strong": "1"}
_DIFF_TONES: dict[str, Tone] = {"-": "bad", "+": "good"}
_SHORT_HEADINGS = {"warnings": "warn", "reproduced": "repro"}
_GAP = 2
_NARROWEST_COLUMN = 4
_ROWS_PER_HEADER = 50

_Painted = list[Span]  # one line of the terminal, already harmless


def _spans(line: Sequence[str | Span | Strip], tone: Tone = "plain") -> _Painted:
    spans = []
    for part in line:
        if isinstance(part, Strip):
            part = part.recent
        span = Span(part) if isinstance(part, str) else part
        spans.append(Span(one_line(span.text), span.tone if span.tone in _COLOURS else tone))
    return spans


def _length(spans: _Painted) -> int:
    return sum(columns(span.text) for span in spans)


def _pieces(text: str, width: int) -> Iterator[str]:
    """Words and the gaps between them, none wider than a line."""
    for word in re.findall(" +|[^ ]+", text):
        step = width if columns(word) <= len(word) else max(width // 2, 1)
        if columns(word) <= width:
            yield word
        else:
            yield from (word[start : start + step] for start in range(0, len(word), step))


def _wrap(spans: _Painted, width: int, hang: int = 0) -> list[_Painted]:
    if _length(spans) <= width:
        return [spans]
    lines: list[_Painted] = [[]]
    used = 0
    for span in spans:
        for piece in _pieces(span.text, max(width - hang, 1)):
            if used + columns(piece) > width:
                if piece.isspace():
                    used = width
                    continue
                lines.append([Span(" " * hang)])
                used = hang
            last = lines[-1]
            joined = last.pop().text + piece if last and last[-1].tone == span.tone else piece
            last.append(Span(joined, span.tone))
            used += columns(piece)
    return lines


def _indent(lines: Sequence[_Painted]) -> list[_Painted]:
    return [[Span("  "), *line] for line in lines]


def _column_widths(table: list[list[_Painted]], width: int) -> tuple[list[int], int]:
    """Each column's width and the gap between them. Values wrap only when nothing else makes room."""
    widths = [max(map(_length, column)) for column in zip(*table, strict=True)]
    gap = _GAP if sum(widths) + _GAP * (len(widths) - 1) <= width else 1
    room = width - gap * (len(widths) - 1)
    widths = [min(each, width) for each in widths]
    while sum(widths) > room and max(widths) > _NARROWEST_COLUMN:
        widths[widths.index(max(widths))] -= 1
    return widths, gap


def _grid(grid: Grid, width: int) -> list[_Painted]:
    header = [_spans([name], "dim") for name in grid.header]
    body = [[_spans([field]) for field in row.fields] for row in grid.rows]
    widths, gap = _column_widths([header, *body], width)
    if gap < _GAP:
        header = [_spans([_SHORT_HEADINGS.get(name, name)], "dim") for name in grid.header]
        widths, gap = _column_widths([header, *body], width)

    def lay(row: list[_Painted]) -> Iterator[_Painted]:
        wrapped = [_wrap(field, room) for field, room in zip(row, widths, strict=True)]
        for depth in range(max(map(len, wrapped))):
            line: _Painted = []
            for index, (field, room) in enumerate(zip(wrapped, widths, strict=True)):
                text = field[depth] if depth < len(field) else []
                padding = Span(" " * (room - _length(text)))
                line += [padding, *text] if index in grid.numeric else [*text, padding]
                line.append(Span(" " * gap))
            yield line

    lines: list[_Painted] = []
    for index, row in enumerate(body):
        if index % _ROWS_PER_HEADER == 0:
            lines += lay(header)
        lines += lay(row)
    return lines


def _code(block: Code, width: int) -> list[_Painted]:
    lines = _wrap(_spans([block.caption + ":"], "dim"), width) if block.caption else []
    text = plain(block.text).strip("\n")
    if block.kind == "verbatim":
        return lines + [[Span(line)] for line in text.split("\n")]
    inset = 2 if block.caption else 0
    for line in text.expandtabs(4).split("\n"):
        tone = _DIFF_TONES.get(line[:1], "plain") if block.kind == "diff" else "plain"
        lines += ([Span(" " * inset), *part] for part in _wrap([Span(line, tone)], width - inset, 6))
    return lines


def _prose(line: Line, width: int, tone: Tone = "plain", hang: int = 0) -> list[_Painted]:
    return _wrap(_spans(line, tone), width, hang)


def _block(block: Block, width: int) -> list[_Painted]:
    match block:
        case Paragraph(line):
            return _prose(line, width)
        case Hint(purpose, command):
            return _prose([Span(purpose + ": ", "dim"), command], width)
        case Items(lines):
            return [part for line in lines for part in _prose(["- ", *line], width, hang=2)]
        case Code():
            return _code(block, width)
        case Grid():
            return _grid(block, width)
        case Figure(name):
            return _prose([name], width)
        case Section(title, blocks):
            body = [line for inner in blocks for line in _block(inner, width - 2)]
            return _prose(title, width, "strong", 4) + _indent(body)


def _paint(line: _Painted, colour: bool) -> str:
    parts = (
        f"\x1b[{_COLOURS[tone]}m{text}\x1b[0m" if colour and text and tone in _COLOURS else text
        for text, tone, _ in line
    )
    return "".join(parts).rstrip(" ") + "\n"


def lay_out(page: Page, colour: bool, width: int) -> str:
    width = max(width, 40)
    lines = _prose([Span(page.title, "strong"), ": ", *page.about], width, "dim")
    if page.grid and page.grid.rows:
        lines += [[], *_grid(page.grid, width)]
        if isinstance(page.grid.rows[0].fields[-1], Strip):
            lines += _prose([strip_legend()], width)
    lines += [[], *_prose(page.verdict, width, "strong")]
    lines += _prose([page.tally], width) if page.tally else []
    spaced = False
    for block in (*page.lead, *page.blocks):
        brief = isinstance(block, Paragraph | Hint)
        lines += [[]] * (spaced or not brief) + _block(block, width)
        spaced = not brief
    return "".join(_paint(line, colour) for line in lines)
