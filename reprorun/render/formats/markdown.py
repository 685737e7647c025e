"""A page as a GitHub comment."""

import re
from collections.abc import Sequence
from typing import NamedTuple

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
    strip_legend,
    web_link,
)
from reprorun.render.text import count, excerpt, one_line, plain, shorten

COMMENT_LIMIT = 65_536
_OPEN_ROWS = 40
_ALWAYS_WHOLE = 2000  # characters of a code block: a command must never be cut
_CUT = "The rest does not fit in a comment."
# GitHub finds mentions, references, links, emoji and maths after it has undone escapes. Only code is exempt.
_LIVE = re.compile(r"[@$]|#\d|gh-\d|://|www\.|:[\w+-]+:", re.IGNORECASE)
_MARKUP = re.compile(r"[\\`*\[\]<&~|]|(?<!-)>|#|(?<![^\W_])_|_(?![^\W_])")


class _Room(NamedTuple):
    rows: int
    lines: int | None  # of a log, at each end
    characters: int  # of one piece of inline text


_ROOMS = (_Room(2000, None, 2000), _Room(200, 40, 1000), _Room(60, 10, 300), _Room(20, 4, 100))


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code_span(text: str, in_table: bool) -> str:
    # GitHub knows no code span that opens with more than 80 backticks.
    text = re.sub("`{20}", r"\g<0> ", text).strip()
    fence, pad = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{pad}{text.replace('|', chr(92) + '|') if in_table else text}{pad}{fence}" if text else ""


def _escape(text: str, in_table: bool) -> str:
    words = text.split(" ")
    return " ".join(_code_span(w, in_table) if _LIVE.search(w) else _MARKUP.sub(r"\\\g<0>", w) for w in words)


class _Writer:
    def __init__(self, room: _Room) -> None:
        self.room = room

    def span(self, part: str | Span | Strip, in_table: bool, bold: bool) -> str:
        if isinstance(part, Strip):
            part = Span(part.recent, "code")
        span = Span(part) if isinstance(part, str) else part
        text = shorten(one_line(span.text), self.room.characters)
        if span.tone == "code":
            return _code_span(text, in_table)
        if link := web_link(span):
            return f"<{link}>" if span.text == span.link else f"[{_escape(text, in_table)}]({link})"
        text = _escape(text, in_table)
        return f"**{text.strip()}**" if bold and span.tone in ("strong", "bad") and text.strip() else text

    def line(self, line: Sequence[str | Span | Strip], in_table: bool = False, bold: bool = True) -> str:
        text = ""
        for part in line:
            piece = self.span(part, in_table, bold)
            # Backticks that touch would make one longer run, and unpair both code spans.
            text += " " * (text.endswith("`") and piece.startswith("`")) + piece
        return text.strip()

    def paragraph(self, line: Line) -> str:
        return re.sub(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+=])", r"\1\\\2", self.line(line))

    def grid(self, grid: Grid) -> list[str]:
        ranked = sorted(range(len(grid.rows)), key=lambda index: not grid.rows[index].notable)
        rows = [grid.rows[index].fields for index in sorted(ranked[: self.room.rows])]
        rule = ["--:" if index in grid.numeric else "---" for index in range(len(grid.header))]
        header, *body = ([self.line([field], in_table=True) for field in row] for row in [grid.header, *rows])
        parts = ["\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *body])]
        if hidden := len(grid.rows) - len(rows):
            parts.append(f"Not shown: {count(hidden, 'row')}.")
        return parts

    def code(self, block: Code) -> list[str]:
        keep = self.room.lines
        text = plain(block.text).strip("\n")
        if keep is not None and len(text) > _ALWAYS_WHOLE:
            text = excerpt(text, keep, keep)
        text = re.sub("`{20}", r"\g<0> ", text)
        fence = _fence(text, 3)
        fenced = f"{fence}{'diff' if block.kind == 'diff' else 'text'}\n{text}\n{fence}"
        return [f"{self.paragraph([block.caption + ':'])}\n{fenced}" if block.caption else fenced]

    def block(self, block: Block, depth: int = 4) -> list[str]:
        match block:
            case Paragraph(line):
                return [self.paragraph(line)]
            case Hint() | Figure():
                return []
            case Items(lines):
                more = [[f"and {len(lines) - self.room.rows:,} more"]] * (len(lines) > self.room.rows)
                return ["\n".join(f"- {self.paragraph(line)}" for line in [*lines[: self.room.rows], *more])]
            case Code():
                return self.code(block)
            case Grid():
                return self.grid(block)
            case Section(title, blocks, _, folded):
                body = [part for inner in blocks for part in self.block(inner, min(depth + 1, 6))]
                heading = self.line(title, bold=False)
                return [_details(heading, body)] if folded else [f"{'#' * depth} {heading}", *body]

    def page(self, page: Page) -> list[str]:
        parts = [f"### {self.line(page.verdict, bold=False)}"]
        parts += [self.paragraph([page.tally])] if page.tally else []
        parts += [part for block in page.lead for part in self.block(block)]
        if page.grid and page.grid.rows:
            grid = self.grid(page.grid)
            if isinstance(page.grid.rows[0].fields[-1], Strip):
                grid.append(self.paragraph([strip_legend()]))
            size = len(page.grid.rows)
            parts += grid if size <= _OPEN_ROWS else [_details(f"The grid ({count(size, 'row')})", grid)]
        return parts + [part for block in page.blocks for part in self.block(block)]


def _details(heading: str, body: Sequence[str]) -> str:
    """Folded headings are our own words and counts, never a stranger's text."""
    return "\n\n".join([f"<details><summary>{heading}</summary>", *body, "</details>"])


def _size(parts: Sequence[str]) -> int:
    return sum(len(part.encode()) + 2 for part in parts)


def lay_out(page: Page) -> str:
    for room in _ROOMS:
        writer = _Writer(room)
        parts = writer.page(page)
        footer = f"<sub>reprorun: {writer.line([Span(page.title, 'code'), ', ', *page.about])}</sub>"
        if _size([*parts, footer]) <= COMMENT_LIMIT:
            break
    else:
        # The largest parts go, so the verdict and the command stay.
        spare = COMMENT_LIMIT - _size([_CUT, footer])
        by_size = sorted(range(len(parts)), key=lambda index: len(parts[index]))
        kept = [index for index in by_size if (spare := spare - _size([parts[index]])) >= 0]
        parts = [*(parts[index] for index in sorted(kept)), _CUT]
    return "\n\n".join([*parts, footer]) + "\n"
