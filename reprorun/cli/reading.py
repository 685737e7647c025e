"""The commands that read a report and run nothing."""

import click

from reprorun.cli import options


@click.command()
@options.source
@options.script
@click.option("--write", type=options.PATH, metavar="DIR", help="Save it as a folder to edit and run.")
@options.output(("table", "json"))
def inspect(source: str, script: str | None, write: str | None, format: str, output: str | None) -> None:
    """Show what was read from a report or freeze.

    \b
    Examples:
      reprorun inspect report.md
      reprorun inspect report.md --script 2 --write case && reprorun matrix case
    """
    from pathlib import Path

    from reprorun import intake, sources
    from reprorun.cli.console import Destination, tell

    destination = Destination(output)
    report = sources.load_report(source, script=script)
    if write:
        sources.write_report(report, Path(write))
        tell(f"Saved in {write}. Edit it, then run `reprorun matrix {write}`.")
    if format == "json":
        for note in report.notes:
            tell(note)
        destination.write_json(intake.report_document(report))
    else:
        from reprorun.render.describe.report import describe_report

        destination.write_page(describe_report(report))


@click.command()
@click.argument("good", type=options.PATH)
@click.argument("bad", type=options.PATH, required=False)
@options.output(("table", "json", "markdown"))
def diff(good: str, bad: str | None, format: str, output: str | None) -> None:
    """Compare two freezes, or the two in one report.

    \b
    Examples:
      reprorun diff good.txt bad.txt
      reprorun diff report.md --format json
    """
    from reprorun import intake
    from reprorun.api.comparing import read_pair
    from reprorun.cli.console import Destination, tell
    from reprorun.render.describe.report import describe_changes

    destination = Destination(output)
    first, second = read_pair(good, bad, tell)
    changes = intake.diff_freezes(first, second)
    if format == "json":
        destination.write_json(intake.diff_document(changes))
    else:
        destination.write_page(describe_changes(first, second, changes), format)
