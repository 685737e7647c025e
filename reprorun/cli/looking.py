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

    RUN is an id, or the beginning of one, or `last`. CELL is a cell's number.

    \b
    Examples:
      reprorun show
      reprorun show last 2
      reprorun show --format markdown
    """
    from reprorun.api import looking
    from reprorun.cli.console import Destination
    from reprorun.cli.running import write_run
    from reprorun.errors import InputError

    destination, found = Destination(output), looking.show(run)
    if cell is None:
        write_run(found, format, destination)
    elif all(each.number != cell for each in found.cells):
        raise InputError(f"run {found.id} has no cell {cell}; `reprorun show {found.id}` lists its cells")
    else:
        style = {"colour": destination.colour, "width": destination.width, "figures": looking.figures(found)}
        destination.write(render.render_cell(found, cell, format, **style))  # type: ignore[arg-type]


@click.command()
@click.option("--limit", type=click.IntRange(1, 100_000), default=20, help="How many runs to list [20].")
@options.output(("table", "json"))
def history(limit: int, format: str, output: str | None) -> None:
    """List the recorded runs, newest first.

    \b
    Example:
      reprorun history --limit 5
    """
    from reprorun.api import looking
    from reprorun.cli.console import Destination
    from reprorun.render.describe.upkeep import describe_runs

    destination, runs = Destination(output), looking.runs(limit)
    if format == "json":
        destination.write_json({"runs": runs})
    else:
        destination.write_page(describe_runs(runs))
