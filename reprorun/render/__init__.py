"""Results as text. Each function returns a whole document that ends in a newline.

Formats are imported on demand, because a warm run has little time to spare.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reprorun.model.bisection import Bisection, Minimized
    from reprorun.model.night import Night
    from reprorun.model.result import PlannedCell, Run
    from reprorun.render.page import Page

Figures = Mapping[int, Mapping[str, bytes]]  # PNG files, by cell number and then by name
NO_FIGURES: Figures = MappingProxyType({})

RUN_FORMATS = ("table", "json", "markdown", "junit", "html", "drci")
CELL_FORMATS = RUN_FORMATS
PLAN_FORMATS = ("table", "json", "markdown")
BISECTION_FORMATS = ("table", "json", "markdown", "html")
MINIMIZED_FORMATS = ("table", "json", "markdown")
NIGHT_FORMATS = RUN_FORMATS


def _require(format: str, supported: Sequence[str]) -> None:
    if format not in supported:
        raise ValueError(f"Format {format!r} is not available here. Use one of: {', '.join(supported)}.")


def render_page(page: Page, format: str, colour: bool, width: int) -> str:
    if format == "table":
        from reprorun.render.formats import table

        return table.lay_out(page, colour, width)
    if format == "html":
        from reprorun.render.formats import html

        return html.lay_out(page)
    from reprorun.render.formats import markdown

    return markdown.lay_out(page)


def render_run(
    run: Run, format: str, *, colour: bool = False, width: int = 100, figures: Figures = NO_FIGURES
) -> str:
    _require(format, RUN_FORMATS)
    if format == "json":
        from reprorun.render.formats.documents import run_document

        return run_document(run, run.cells)
    if format == "junit":
        from reprorun.render.formats import junit

        cases = (junit.Case(run.name, cell) for cell in run.cells)
        return junit.lay_out(run.name, run.started, cases, run.planned - len(run.cells))
    if format == "drci":
        from reprorun.render.formats import drci

        return drci.lay_out_run(run)
    from reprorun.render.describe.run import describe_run

    page = describe_run(run, for_others=format != "table")
    if format == "html":
        from reprorun.render.describe.appendix import Entry, with_appendix

        page = with_appendix(page, [Entry(f"cell {cell.number}", cell) for cell in run.cells], figures)
    return render_page(page, format, colour, width)


def render_cell(
    run: Run,
    number: int,
    format: str,
    *,
    colour: bool = False,
    width: int = 100,
    figures: Figures = NO_FIGURES,
) -> str:
    """One cell in full. A number that the run lacks raises ValueError."""
    _require(format, CELL_FORMATS)
    cell = next((cell for cell in run.cells if cell.number == number), None)
    if cell is None:
        raise ValueError(f"Run {run.id} has no cell {number}.")
    if format == "json":
        from reprorun.render.formats.documents import run_document

        return run_document(run, [cell])
    if format in ("junit", "drci"):
        from dataclasses import replace

        return render_run(replace(run, cells=(cell,), planned=1), format)
    from reprorun.render.describe.cell import describe_cell

    return render_page(describe_cell(run, cell, figures.get(number, {})), format, colour, width)


def render_plan(cells: Sequence[PlannedCell], format: str, *, colour: bool = False, width: int = 100) -> str:
    _require(format, PLAN_FORMATS)
    if format == "json":
        from reprorun.render.formats.documents import plan_document

        return plan_document(cells)
    from reprorun.render.describe.plan import describe_plan

    return render_page(describe_plan(cells), format, colour, width)


def render_bisection(
    bisection: Bisection,
    format: str,
    *,
    colour: bool = False,
    width: int = 100,
    figures: Figures = NO_FIGURES,
) -> str:
    """In `figures`, the good end is number 1 and the bad end number 2."""
    _require(format, BISECTION_FORMATS)
    if format == "json":
        from reprorun.render.formats.documents import document

        return document(bisection)
    from reprorun.render.describe.search import describe_bisection, ends

    page = describe_bisection(bisection, for_others=format != "table")
    if format == "html":
        from reprorun.render.describe.appendix import Entry, with_appendix

        entries = [Entry(f"{side} end", end.result) for side, end in ends(bisection).items()]
        page = with_appendix(page, entries, figures)
    return render_page(page, format, colour, width)


def render_minimized(minimized: Minimized, format: str, *, colour: bool = False, width: int = 100) -> str:
    _require(format, MINIMIZED_FORMATS)
    if format == "json":
        from reprorun.render.formats.documents import document

        return document(minimized)
    from reprorun.render.describe.search import describe_minimized

    return render_page(describe_minimized(minimized, for_others=format != "table"), format, colour, width)


def render_night(
    night: Night, format: str, *, colour: bool = False, width: int = 100, figures: Figures = NO_FIGURES
) -> str:
    _require(format, NIGHT_FORMATS)
    if format == "json":
        from reprorun.render.formats.documents import night_document

        return night_document(night)
    if format == "junit":
        from reprorun.render.formats import junit

        cases = map(junit.night_case, night.cells)
        return junit.lay_out(night.name, night.started, cases, night.planned - len(night.cells))
    if format == "drci":
        from reprorun.render.formats import drci

        return drci.lay_out(night, night.cells)
    from reprorun.render.describe.night import describe_night, history

    page = describe_night(night, for_others=format != "table")
    if format == "html":
        from reprorun.render.describe.appendix import Entry, with_appendix

        entries = [
            Entry(f"cell {c.result.number}, {c.repro}", c.result, history(night, c)) for c in night.cells
        ]
        page = with_appendix(page, entries, figures)
    return render_page(page, format, colour, width)
