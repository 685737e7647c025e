"""What each cell would install."""

from collections.abc import Sequence

from reprorun.model.result import PlannedCell
from reprorun.render.describe import labels
from reprorun.render.describe.cell import lock
from reprorun.render.describe.environment import drift_grid, notes
from reprorun.render.page import Block, Grid, Page, Paragraph, Row, Section, Span, grouped
from reprorun.render.text import count, listing


def _grid(cells: Sequence[PlannedCell]) -> Grid:
    axes = labels.axis_columns(cells)
    header = ["#", *(name for name, _ in axes), "packages", "drift", "pending", "plan"]
    rows = [
        Row(
            [
                str(cell.number),
                *(values[index] for _, values in axes),
                *(str(len(each)) for each in (cell.packages, cell.drift, cell.pending)),
                Span("setup-error", "warn") if cell.reason else Span("ok", "good"),
            ],
            bool(cell.reason),
        )
        for index, cell in enumerate(cells)
    ]
    return Grid(header, rows, (0, *range(len(header) - 4, len(header) - 1)))


def _details(cells: Sequence[PlannedCell]) -> Section:
    cell = cells[0]
    blocks: list[Block] = [Paragraph([f"Cannot be set up: {cell.reason}"])] if cell.reason else []
    if cell.pending:
        blocks.append(Paragraph([f"Source builds pending: {listing(cell.pending)}."]))
    blocks += drift_grid(cell.drift) + lock(cell.packages)
    pythons = listing(dict.fromkeys(each.python for each in cells), most=4)
    return Section([f"{labels.which(cells).capitalize()} (Python {pythons})"], blocks)


def describe_plan(cells: Sequence[PlannedCell]) -> Page:
    alike = grouped(cells, lambda cell: (tuple(cell.packages.items()), cell.drift, cell.pending, cell.reason))
    sections = [details for group in alike.values() if (details := _details(group)).blocks]
    refused = [cell for cell in cells if cell.reason]
    problem = f"; {labels.which(refused)} cannot be set up" if refused else ""
    verdict = [f"{count(len(cells), 'cell')} planned{problem}."]
    about = ["nothing was built or installed"]
    return Page(
        "Plan", about, verdict, "warn" if refused else "good", _grid(cells), [*notes(cells), *sections]
    )
