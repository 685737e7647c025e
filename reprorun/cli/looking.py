"""The commands that look back at recorded runs."""

import click

from reprorun import render
from reprorun.cli import options


@click.command()
@click.argument("run", default="last")
@click.argument("cell", type=click.IntRange(1), required=False)
@options.output(render.RUN_FORMATS)
def show(run: str, cell: int | None, format: str, output: str | None) -> None:
    """Show a recorded run's table, or one cell's logs and lock.

    RUN is an id, or the beginning of one, or `last`. CELL is a cell's number. A nightly run shows its report.

    \b
    Examples:
      reprorun show
      reprorun show last 2
      reprorun show --format markdown
    """
    from dataclasses import replace

    from reprorun.api import looking
    from reprorun.cli.console import Destination
    from reprorun.cli.nightly import write_night
    from reprorun.cli.running import write_run
    from reprorun.errors import InputError

    destination, found = Destination(output), looking.show(run)
    if cell and all(each.number != cell for each in found.cells):
        raise InputError(f"run {found.id} has no cell {cell}; `reprorun show {found.id}` lists its cells")
    night = looking.night(found)
    if night and cell:
        night = replace(night, cells=tuple(c for c in night.cells if c.result.number == cell), planned=1)
        found = replace(found, name=night.cells[0].repro) if night.cells else found
    if night and (cell is None or format in ("json", "junit", "drci")):
        write_night(night, format, destination, found.keep)
    elif cell is None:
        write_run(found, format, destination)
    else:
        style = {"colour": destination.colour, "width": destination.width, "figures": looking.figures(found)}
        destination.write(render.render_cell(found, cell, format, **style))  # type: ignore[arg-type]


@click.command()
@click.argument("name", metavar="[REPRO | RUN CELL]", required=False)
@click.argument("cell", metavar="", type=click.IntRange(1), required=False)
@click.option("--limit", type=click.IntRange(1, 100_000), default=20, help="How many runs or nights [20].")
@options.output(("table", "json"))
def history(name: str | None, cell: int | None, limit: int, format: str, output: str | None) -> None:
    """List the recorded runs, or show a cell over time.

    REPRO is a name in a suite, and shows each of its cells night by night. RUN and CELL pick one cell of a nightly
    run. The newest comes first.

    \b
    Examples:
      reprorun history --limit 5
      reprorun history templates
      reprorun history last 2
    """
    from reprorun.api import looking
    from reprorun.cli.console import Destination
    from reprorun.render.describe.timeline import describe_timelines
    from reprorun.render.describe.upkeep import describe_runs

    destination = Destination(output)
    if name is None and format == "json":
        destination.write_json({"runs": looking.runs(limit)})
    elif name is None:
        destination.write_page(describe_runs(looking.runs(limit)))
    elif format == "json":
        destination.write_json({"cells": looking.timelines(name, cell, limit)})
    else:
        destination.write_page(describe_timelines(looking.timelines(name, cell, limit)))
