"""The commands that search for a failure's cause."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from reprorun import render
from reprorun.cli import options

if TYPE_CHECKING:
    from reprorun.model.bisection import Bisection, Minimized


def _end(role: str, does: str) -> Callable[[Any], Any]:
    return options.together(
        click.option(
            f"--{role}",
            multiple=True,
            metavar="FREEZE|PIN",
            type=options.PATH,
            help=f"Where it {does}: a freeze, a pin such as pandas==2.1.4 or pandas==latest, or a project.",
        ),
        click.option(f"--{role}-date", metavar="DATE", help=f"A UTC day on which it {does}."),
        click.option(f"--{role}-py", metavar="VERSION", help=f"A Python on which it {does}."),
    )


_shared = options.together(
    click.option("--py", metavar="VERSION", help="The Python, such as 3.11 or 3.11.8."),
    options.freeze,
    click.option("--env", multiple=True, metavar="NAME=VALUE", help="A variable for every run."),
    click.option(
        "--with",
        "with_",
        multiple=True,
        metavar="REQUIREMENT",
        help="A pin, folder, wheel or git URL that replaces the freeze's in every run.",
    ),
    click.option(
        "--as-of", multiple=True, metavar="DATE", help="Resolve what is not pinned as of this UTC day."
    ),
    options.script,
    options.file,
    options.rebuilding,
    options.running,
    options.jobs,
    options.engine,
    options.refresh,
)


@click.command()
@options.source
@options.args
@_end("good", "works")
@_end("bad", "fails")
@_shared
@options.output(render.BISECTION_FORMATS)
def bisect(format: str, output: str | None, **arguments: Any) -> int:
    """Find the package and release that broke a script, or fixed it.

    SOURCE is as for matrix. A report's own good and bad environments are the default ends. The exit status is 0
    when the cause was found, 1 when the ends do not differ, and 3 when the runs support no verdict. An interrupted
    bisect resumes when it is run again.

    \b
    Examples:
      reprorun bisect --good good.txt --bad bad.txt repro.py
      reprorun bisect --good pandas==2.1.4 --bad pandas==latest repro.py
      reprorun bisect --good-date 2022-01-01 --bad-date 2022-06-01 --py 3.9 repro.py
      reprorun bisect --good-py 3.13.7 --bad-py 3.13.5 repro.py
      reprorun bisect report.md --repeat 10 --format markdown
    """
    from reprorun.api import bisecting

    return _search(bisecting.bisect, render.render_bisection, format, output, arguments)


@click.command()
@options.source
@options.args
@click.option(
    "--write",
    type=options.PATH,
    metavar="FILE",
    help="Save the pins in a new file: a PEP 723 script if it ends in .py, else a freeze.",
)
@_shared
@options.output(render.MINIMIZED_FORMATS)
def minimize(format: str, output: str | None, **arguments: Any) -> int:
    """Find the smallest freeze that keeps a failure.

    SOURCE is as for matrix. The exit status is 0 when the pins were found and checked from scratch, 1 when nothing
    fails, and 3 when the runs support no verdict.

    \b
    Examples:
      reprorun minimize --freeze bad.txt repro.py --write small.txt
      reprorun minimize report.md --write standalone.py
    """
    from reprorun.api import minimizing

    return _search(minimizing.minimize, render.render_minimized, format, output, arguments)


def _search(
    search: Callable[..., "Bisection | Minimized"],
    describe: Callable[..., str],
    format: str,
    output: str | None,
    arguments: dict[str, Any],
) -> int:
    from reprorun.api.bisecting import SearchInterrupted
    from reprorun.cli.console import Destination, tell
    from reprorun.cli.progress import showing_progress

    destination = Destination(output)

    def write(result: "Bisection | Minimized") -> None:
        destination.write(describe(result, format, colour=destination.colour, width=destination.width))

    try:
        with showing_progress() as watch:
            result = search(watch=watch, tell=tell, **arguments)
    except SearchInterrupted as interruption:
        write(interruption.result)
        raise
    write(result)
    return result.exit_status
