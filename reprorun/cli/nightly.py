"""The commands that keep watch."""

import os
from typing import TYPE_CHECKING, Any

import click

from reprorun import render
from reprorun.cli import options

if TYPE_CHECKING:
    from reprorun.cli.console import Destination
    from reprorun.model.night import Night

_SUITE = "reprorun.toml"
_suite_argument = click.argument("suite", type=options.PATH, default=_SUITE)


@click.command()
@_suite_argument
@click.option("--as-of", metavar="DATE", help="Replay that UTC day's night. Replays have their own history.")
@click.option("--only", metavar="NAME", multiple=True, help="Run only this repro.")
@click.option(
    "--blame-time",
    type=float,
    default=1800,
    metavar="SECONDS",
    help="The whole night's time for bisects [1800].",
)
@click.option("--keep", type=options.PATH, metavar="DIR", help="Copy out what each cell's script wrote.")
@options.jobs
@options.engine
@options.cluster
@options.output(render.NIGHT_FORMATS)
def nightly(format: str, output: str | None, **arguments: Any) -> int:
    """Run a suite, and say what newly broke and why.

    SUITE is reprorun.toml by default. The exit status is 1 for a new failure, else 3 when a cell could not be set
    up, else 0. Under GitHub Actions the report also goes to the step summary.

    \b
    Examples:
      reprorun nightly
      reprorun nightly --format html --output night.html
      reprorun nightly --as-of 2022-03-01
    """
    from reprorun.api import nightly as api
    from reprorun.cli.console import Destination, tell
    from reprorun.cli.progress import showing_progress

    destination = Destination(output)
    try:
        with showing_progress() as watch:
            night = api.nightly(watch=watch, tell=tell, **arguments)
    except api.NightInterrupted as interruption:
        _report(interruption.night, format, destination, arguments["keep"])
        raise
    _report(night, format, destination, arguments["keep"])
    return night.exit_status


def _report(night: "Night", format: str, destination: "Destination", keep: str | None) -> None:
    from reprorun.cli.console import tell

    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(summary, "a", encoding="utf-8", errors="replace") as file:
                file.write("\n" + render.render_night(night, "markdown"))
        except OSError as error:
            tell(f"The step summary could not be written: {error.strerror}.")
    write_night(night, format, destination, keep)


def write_night(night: "Night", format: str, destination: "Destination", keep: str | None) -> None:
    from reprorun.api.looking import kept_figures

    pictures = kept_figures([cell.result for cell in night.cells], keep) if format == "html" else {}
    destination.write(
        render.render_night(
            night, format, colour=destination.colour, width=destination.width, figures=pictures
        )
    )


@click.command()
@click.argument("run", default="last")
@click.argument("cell", type=click.IntRange(1), required=False)
@click.option("--suite", type=options.PATH, default=_SUITE, metavar="FILE", help=f"The suite [{_SUITE}].")
@click.option("--name", metavar="NAME", help="The entry's name [the repro's].")
@click.option("--url", metavar="URL", help="The issue's link [the one that the run came from].")
@click.option("--keep-pins", is_flag=True, help="Keep the pins of --with, and Python's patch release.")
def watch(**arguments: Any) -> None:
    """Add a run's repro to reprorun.toml.

    Its requirements float, and its failure is listed as known, so nights stay quiet until it is fixed. A script
    from outside the project is saved under repros/.

    \b
    Examples:
      reprorun watch last
      reprorun watch last 2 --name groupby-crash --url https://github.com/org/repo/issues/1
    """
    from reprorun.api import nightly_watch
    from reprorun.cli.console import Destination, tell

    added = nightly_watch.watch(tell=tell, **arguments)
    saved = f" Its files are in {os.path.relpath(added.saved)}." if added.saved else ""
    tell(f"Added {added.name} to {added.suite}.{saved} `reprorun nightly` runs it.")
    Destination().write(added.text)


@click.command()
@click.argument("kind", type=click.Choice(["systemd", "cron", "github"]), default="cron")
@_suite_argument
@click.option("--at", default="03:00", metavar="HH:MM", help="Local time, or UTC on GitHub [03:00].")
@click.option("--name", metavar="NAME", help="Of the units, the log or the workflow.")
@click.option("--page", type=options.PATH, metavar="FILE", help="Write each night's HTML page to this file.")
@click.option("--source", metavar="REQUIREMENT", help="Where a workflow installs reprorun from [this one's].")
@options.engine
@click.option("--output", "-o", type=options.PATH, metavar="DIR", help="Write to this folder, or - to print.")
@click.option("--force", is_flag=True, help="Replace files that differ.")
def schedule(output: str | None, force: bool, **arguments: Any) -> None:
    """Write a systemd timer, crontab line or GitHub workflow.

    It runs the suite every day. Units and workflows are written where their scheduler looks, and a crontab line, the
    default, is printed. Nothing is switched on.

    \b
    Examples:
      reprorun schedule systemd --at 02:30 --page night.html
      reprorun schedule cron
      reprorun schedule github
    """
    from pathlib import Path

    from reprorun.api import nightly_schedule
    from reprorun.cli.console import Destination, tell
    from reprorun.schedule import write_files

    if arguments["page"]:
        Destination(arguments["page"])
    made = nightly_schedule.schedule(tell=tell, **arguments)
    folder = made.folder if output is None else None if output == "-" else Path(output)
    if folder is None:
        titled = len(made.files) > 1
        Destination().write("\n".join(f"# {name}\n" * titled + text for name, text in made.files.items()))
    else:
        for path in write_files(folder, made.files, overwrite=force):
            Destination().write(f"{path}\n")
    if folder != made.folder and made.folder:
        tell(f"It belongs in {made.folder}.")
    tell(made.next_step)


@click.command()
@click.argument("file", type=options.PATH)
@options.output(("table", "json"))
def triage(file: str, format: str, output: str | None) -> None:
    """Group the failed jobs in Dr. CI's JSON.

    FILE may be - for standard input, and may have been damaged by pasting. Each job comes with the `matrix` options
    that rebuild its setting.

    \b
    Examples:
      reprorun triage drci.json
      reprorun triage drci.json --format json
    """
    from reprorun import triage as api
    from reprorun.cli.console import Destination
    from reprorun.sources.text import read_text

    destination, groups = Destination(output), api.triage(read_text(file))
    if format == "json":
        destination.write_json(api.as_document(groups))
    else:
        destination.write(api.as_text(groups))
