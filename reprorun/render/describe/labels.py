"""The words for one cell: its axes and its outcome."""

from collections.abc import Sequence

from reprorun.model.result import CellResult, PlannedCell
from reprorun.render.page import Span, Tone
from reprorun.render.text import cell_numbers

AnyCell = CellResult | PlannedCell
_MOST_COLUMNS = 3


def axis_value(cell: AnyCell, name: str, is_package: bool = False) -> str:
    value, installed = cell.variant.get(name), cell.packages.get(name)
    if installed and value in (None, "latest"):
        return f"{installed} ({value or 'reported'})"
    if value is None:
        return "as reported" if is_package else "unset"
    return value or '""'


def names_package(cells: Sequence[AnyCell], name: str) -> bool:
    """Whether this axis is a package, where None means as reported, or a variable, where it means unset."""
    return any(name in cell.packages for cell in cells)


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
    for name in names:
        is_package = names_package(cells, name)
        found.append((name, [axis_value(cell, name, is_package) for cell in cells]))
    return found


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
