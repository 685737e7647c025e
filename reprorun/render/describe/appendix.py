"""Every cell in full, for a format with room to fold them away."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from reprorun.model.result import CellResult
from reprorun.render.describe import labels
from reprorun.render.describe.cell import behaviour, installed, summary
from reprorun.render.page import Block, Line, Page, Paragraph, Section, Span, section

_LOG_CHARACTERS = 6_000_000  # shared among all the logs of a page


class Entry(NamedTuple):
    name: str
    cell: CellResult
    history: Sequence[Block] = ()


def _clip(log: str, most: int) -> str:
    if len(log) <= most:
        return log
    half = most // 2
    return f"{log[:half]}\n[{len(log) - 2 * half:,} characters not shown]\n{log[-half:]}"


def with_appendix(page: Page, entries: Sequence[Entry], figures: Mapping[int, Mapping[str, bytes]]) -> Page:
    share = max(_LOG_CHARACTERS // (2 * len(entries) or 1), 2000)
    first_with: dict[object, Entry] = {}
    sections: list[Block] = []
    for entry in entries:
        cell = replace(
            entry.cell, stdout=_clip(entry.cell.stdout, share), stderr=_clip(entry.cell.stderr, share)
        )
        blocks = behaviour(cell, figures.get(cell.number, {}), entry.history)
        first = first_with.setdefault((tuple(cell.packages.items()), cell.drift), entry)
        if first is entry:
            blocks += installed(cell)
        elif cell.packages or cell.drift:
            same = Span(first.name, link="#" + labels.anchor(first.cell))
            blocks.append(Paragraph(["Same lock and drift as ", same, "."]))
        title: Line = [Span(entry.name, "strong"), f" {labels.label(cell)} ", *summary(cell)]
        blocks = blocks or [Paragraph([Span("It printed nothing and installed nothing.", "dim")])]
        sections.append(Section(title, blocks, labels.tone(cell), True, labels.anchor(cell)))
    return page._replace(blocks=[*page.blocks, *section("Logs and locks", sections)])
