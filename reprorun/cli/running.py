"""The commands that take a repro across a matrix."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from reprorun import render
from reprorun.cli import options

if TYPE_CHECKING:
    from reprorun.cli.console import Destination
    from reprorun.model.result import Progress, Run


@click.command()
@options.source
@options.args
@options.axes
@options.script
@options.file
@click.option(
    "--keep", type=options.PATH, metavar="DIR", help="Copy out what the script wrote, a folder per cell."
)
@options.rebuilding
@options.running
@options.backtrace
@options.jobs
@options.engine
@options.cluster
@options.refresh
@options.output(render.RUN_FORMATS)
def matrix(format: str, output: str | None, **arguments: Any) -> int:
    """Run a script in every cell, and tabulate.

    SOURCE is a script, a folder, a saved report, an issue's URL, or - for standard input. The script gets the ARGS
    after --. The exit status is 0 when every cell passed, 1 when a script failed, and 3 when none failed but a cell
    could not be set up.

    \b
    Examples:
      reprorun matrix --py 3.8,3.11 repro.py
      reprorun matrix report.md --latest pandas --format markdown
      reprorun matrix --freeze good.txt --freeze bad.txt --env OMP_NUM_THREADS=1 repro.py -- --size 10
    """
    from reprorun.api import running
    from reprorun.cli.console import Destination, tell
    from reprorun.cli.progress import showing_progress

    destination = Destination(output)

    def tell_once(notice: str) -> None:
        in_result = notice.startswith(running.SOURCES) and format in ("table", "markdown")
        if not (in_result and destination.is_terminal):
            tell(notice)

    try:
        with showing_progress() as watch:

            def watch_and_warm_up(step: "Progress") -> None:
                watch(step)
                if step.stage == "running":  # while a sandbox starts, this costs nothing
                    import_module("reprorun.render.describe.run")

            run = running.matrix(watch=watch_and_warm_up, tell=tell_once, **arguments)
    except running.Interrupted as interruption:
        write_run(interruption.run, format, destination)
        raise
    write_run(run, format, destination)
    return run.exit_status


def write_run(run: "Run", format: str, destination: "Destination") -> None:
    from reprorun.api.looking import figures

    pictures = figures(run) if format == "html" else {}
    destination.write(
        render.render_run(run, format, colour=destination.colour, width=destination.width, figures=pictures)
    )


@click.command()
@options.source
@options.axes
@options.script
@options.file
@options.rebuilding
@options.engine
@options.refresh
@options.output(render.PLAN_FORMATS)
def plan(format: str, output: str | None, **arguments: Any) -> int:
    """Show what each cell would install, and the drift.

    Nothing is built or installed, so source builds show as pending. SOURCE may also be a freeze alone.

    \b
    Examples:
      reprorun plan --py 3.8,3.11 freeze.txt
      reprorun plan report.md --only-needed --format json
    """
    from reprorun.api import running
    from reprorun.cli.console import Destination, tell

    destination = Destination(output)
    cells = running.plan(tell=tell, **arguments)
    destination.write(render.render_plan(cells, format, colour=destination.colour, width=destination.width))
    return 3 if any(cell.reason for cell in cells) else 0
