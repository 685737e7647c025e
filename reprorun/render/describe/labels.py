"""The words for one cell: its axes and its outcome."""

from collections.abc import Sequence

from reprorun.model.result import CellResult, PlannedCell
from reprorun.render.page import Span, Tone
from reprorun.render.text import cell_numbers

AnyCell = CellResult | PlannedCell
_MOST_COLUMNS = 3


def axis_value(cell: AnyCell, name: str) -> str:
    value = cell.variant.get(name)
    if value is not None:
        return value or '""'
    if name in cell.packages:
        return f"{cell.packages[name]} (as reported)"
    return "unset"


def variant_names(cells: Sequence[AnyCell]) -> list[str]:
    return list(dict.fromkeys(name for cell in cells for name in cell.variant))


def setting(cell: AnyCell, name: str) -> str:
    value = axis_value(cell, name)
    return f"{name} unset" if value == "unset" and cell.variant.get(name) is None else f"{name}={value}"


def settings(cell: AnyCell) -> list[str]:
    """The cell's axes other than Python."""
    return ([cell.freeze] if cell.freeze else []) + [setting(cell, name) for name in cell.variant]


def label(cell: AnyCell) -> str:
    return ", ".join([cell.python, *settings(cell)])


def axis_columns(cells: Sequence[AnyCell]) -> list[tuple[str, list[str]]]:
    """A heading and values for Python, the freeze where it varies, and each other axis."""
    found = [("Python", [cell.python for cell in cells])]
    if len({cell.freeze for cell in cells}) > 1:
        found.append(("freeze", [cell.freeze or "-" for cell in cells]))
    names = variant_names(cells)
    if len(names) > _MOST_COLUMNS:
        return [*found, ("variant", [", ".join(setting(cell, name) for name in names) for cell in cells])]
    return found + [(name, [axis_value(cell, name) for cell in cells]) for name in names]


def tone(cell: CellResult) -> Tone:
    if cell.outcome in ("setup-error", "flaky"):
        return "warn"
    return "bad" if cell.failed else "good"


def outcome(cell: CellResult) -> str:
    details: list[str | None] = []
    if cell.outcome in ("segfault", "abort", "signal"):
        unseen = "(no SIGSEGV)" if cell.outcome == "segfault" else None
        details = [None if cell.exit_code is None else str(cell.exit_code), cell.signal or unseen]
    elif cell.outcome == "fail":
        details = [cell.error or (None if cell.exit_code is None else f"(exit {cell.exit_code})")]
    elif cell.outcome == "flaky" and cell.repeats:
        failures = sum(repeat not in ("pass", "setup-error") for repeat in cell.repeats)
        details = [f"({failures}/{len(cell.repeats)} failed)"]
    return " ".join(filter(None, (cell.outcome, *details)))


def outcome_span(cell: CellResult) -> Span:
    return Span(outcome(cell), tone(cell))


def anchor(cell: AnyCell) -> str:
    return f"cell-{cell.number}"


def number_span(cell: AnyCell) -> Span:
    return Span(str(cell.number), link="#" + anchor(cell))


def which(cells: Sequence[AnyCell]) -> str:
    return cell_numbers([cell.number for cell in cells])


def reference(cells: Sequence[AnyCell]) -> Span:
    return Span(which(cells), link="#" + anchor(cells[0]))
