"""Failures grouped by signature, and setup errors by reason."""

import re
from collections.abc import Callable, Sequence

from reprorun.model.result import CellResult
from reprorun.render.describe.axes import Axes, explain
from reprorun.render.describe.labels import outcome, reference, tone
from reprorun.render.describe.output import tidy
from reprorun.render.page import Block, Code, Line, Paragraph, Section, Span, code, grouped, items
from reprorun.render.text import count, excerpt, shorten

_MOST_IN_FULL = 6
_MOST_IN_BRIEF = 20
_MOST_THREADS = 8
_CHILD_CRASH = "A child process crashed:"


def headline(cell: CellResult) -> str:
    return cell.signature or outcome(cell)


def _before_stack(cell: CellResult) -> str:
    text = cell.stderr.partition("Fatal Python error: Segmentation fault")[0]
    opening = (cell.stack or "").strip().partition("\n")[0]
    return text.partition(opening)[0] if opening else text


def native_stack(cell: CellResult, most: int) -> list[Block]:
    if not cell.backtrace:
        return []
    owner = f", faulting in {cell.backtrace.package}" if cell.backtrace.package else ""
    return code(excerpt(tidy("\n".join(cell.backtrace.frames)), most, 0), f"Native stack{owner}")


def _brief(stack: str) -> str:
    """Each thread keeps its innermost frames. Threads that stand at the same place, as a pool's do, show once."""
    own, found, crash = stack.partition(f"\n\n{_CHILD_CRASH}\n")
    if found:  # what the parent then raised or waited for matters less
        return f"{_CHILD_CRASH}\n{_brief(crash)}\n\n{_brief(own)}"
    parts = re.split(r"\n\n(?=Thread 0x|Current thread 0x|Child process:)", stack)
    if len(parts) == 1 + stack.startswith(("Fatal Python error", _CHILD_CRASH)):
        return excerpt(stack, 8, 10)
    shown = []
    for alike in grouped(parts, lambda part: re.sub("0x[0-9a-f]+", "", part).strip()).values():
        others = f"\n[and {len(alike) - 1:,} more like it]" if len(alike) > 1 else ""
        shown.append(excerpt(alike[0], 6, 2) + others)
    # The first "current" thread is the one that crashed, or the script's main one.
    current = next((text for text in shown if "Current thread" in text), None)
    kept = [text for index, text in enumerate(shown) if index < _MOST_THREADS or text is current]
    hidden = len(shown) - len(kept)
    return "\n\n".join(kept + [f"[{count(hidden, 'thread')} not shown]"] * bool(hidden))


def evidence(cell: CellResult) -> list[Block]:
    """A failing cell's stacks, and the last that it printed."""
    when = " before the crash" if cell.outcome in ("segfault", "abort", "signal") else ""
    return [
        *code(_brief(tidy(cell.stack or "")), "Python stack"),
        *native_stack(cell, 8),
        *code(excerpt(tidy(cell.stdout), 0, 6), f"Output{when}"),
        *code(excerpt(tidy(_before_stack(cell)), 0, 6), f"Standard error{when}"),
    ]


def _failure(cells: Sequence[CellResult], axes: Axes) -> Section:
    shown = max(cells, key=lambda cell: (bool(cell.backtrace), bool(cell.stack)))
    blocks: list[Block] = []
    if explanation := explain(axes, cells):
        blocks.append(Paragraph([Span(explanation, "strong")]))
    if len(cells) > 1 and not shown.signature:
        blocks.append(Paragraph(["These have no signature, so they may be different failures."]))
    details = evidence(shown)
    if len(cells) > 1 and details and isinstance(first := details[0], Code):
        details[0] = first._replace(caption=f"{first.caption} (cell {shown.number})")
    title: Line = [Span(shown.outcome, tone(shown)), " in ", reference(cells), ": ", _signature(shown)]
    return Section(title if headline(shown) != shown.outcome else title[:3], blocks + details, tone(shown))


def _signature(cell: CellResult) -> Span:
    return Span(shorten(headline(cell)), "code")


def failures(cells: Sequence[CellResult], axes: Axes) -> list[Block]:
    failing = (cell for cell in cells if cell.failed)
    groups = list(grouped(failing, lambda cell: (cell.outcome, headline(cell))).values())
    groups.sort(key=lambda group: not any(cell.reproduced for cell in group))
    blocks: list[Block] = [_failure(group, axes) for group in groups[:_MOST_IN_FULL]]
    rest: list[Line] = [[reference(group), ": ", _signature(group[0])] for group in groups[_MOST_IN_FULL:]]
    if rest:
        blocks.append(Section(["Other failures"], items(rest, _MOST_IN_BRIEF), "bad"))
    return blocks


def unnoticed_crashes(cells: Sequence[CellResult]) -> list[Block]:
    """A script can pass although its worker died."""
    crashed = [cell for cell in cells if cell.outcome == "pass" and (cell.stack or cell.backtrace)]
    if not crashed:
        return []
    return [
        Section(["A child process crashed in passing ", reference(crashed)], evidence(crashed[0]), "warn")
    ]


def setup_errors(
    cells: Sequence[CellResult],
    name: Callable[[Sequence[CellResult]], Line] = lambda group: [reference(group)],
) -> list[Block]:
    groups = grouped((cell for cell in cells if cell.outcome == "setup-error"), lambda cell: cell.reason)
    lines: list[Line] = [
        [*name(group), ": ", shorten(reason or "no reason was recorded", 1000)]
        for reason, group in groups.items()
    ]
    return [Section(["Could not be set up"], items(lines, _MOST_IN_BRIEF), "warn")] if lines else []
