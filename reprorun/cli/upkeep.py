"""The commands that look after this machine."""

import click

from reprorun.cli import options


@click.group(invoke_without_command=True)
@options.engine
@options.output(("table", "json"))
@click.pass_context
def cache(context: click.Context, engine: str, format: str, output: str | None) -> None:
    """Show what uses the disk, or prune it.

    Each engine has a store of its own. History is never removed.

    \b
    Examples:
      reprorun cache
      reprorun cache prune --older-than 30d
    """
    context.obj = engine
    if context.invoked_subcommand:
        return
    from reprorun.api.upkeep import usage
    from reprorun.cli.console import Destination
    from reprorun.render.describe.upkeep import describe_usage
    from reprorun.store.upkeep import size_limit

    destination = Destination(output)
    items = usage(engine=engine)
    if format == "json":
        destination.write_json(
            {"bytes": sum(item.bytes for item in items), "limit": size_limit(), "items": items}
        )
    else:
        destination.write_page(describe_usage(items, size_limit()))


@cache.command()
@click.option("--older-than", metavar="AGE", help="Remove what was last used this long ago, such as 30d.")
@click.option(
    "--max-size", metavar="SIZE", help="Remove the least recently used until the rest fits, such as 5g."
)
@options.engine
@click.pass_obj
def prune(group_engine: str, older_than: str | None, max_size: str | None, engine: str) -> None:
    """Remove by age or size. What a run is using stays.

    \b
    Examples:
      reprorun cache prune --older-than 30d
      reprorun cache prune --max-size 5g
    """
    from reprorun.api import upkeep
    from reprorun.cli.console import Destination
    from reprorun.render.text import count
    from reprorun.sizes import show_size

    removed = upkeep.prune(older_than=older_than, max_size=max_size, engine=_either(engine, group_engine))
    Destination().write(
        f"Removed {count(len(removed), 'item')}, {show_size(sum(i.bytes for i in removed))}.\n"
    )


@cache.command()
@options.engine
@click.pass_obj
def clear(group_engine: str, engine: str) -> None:
    """Remove the whole store, Docker's volume included. Do this only while nothing runs.

    \b
    Example:
      reprorun cache clear --engine docker
    """
    from reprorun.api import upkeep

    upkeep.clear(engine=_either(engine, group_engine))


@cache.command()
@click.argument("name")
def log(name: str) -> None:
    """Show the log of a source build that failed.

    \b
    Example:
      reprorun cache log torch-scatter
    """
    from reprorun.api.upkeep import build_log
    from reprorun.cli.console import Destination
    from reprorun.render.text import plain

    Destination().write(plain(build_log(name)) + "\n")


def _either(own: str, group: str) -> str:
    typed = (
        click.get_current_context().get_parameter_source("engine") is click.core.ParameterSource.COMMANDLINE
    )
    return own if typed else group


@click.command()
@options.output(("table", "json"))
def doctor(format: str, output: str | None) -> int:
    """Say what works on this machine, and how to mend the rest.

    The exit status is 3 when no engine is usable.

    \b
    Example:
      reprorun doctor
    """
    from reprorun.api import upkeep
    from reprorun.cli.console import Destination
    from reprorun.render.describe.upkeep import describe_findings
    from reprorun.sandbox import ENGINES

    destination = Destination(output)
    findings = upkeep.doctor()
    engine = next((each.subject for each in findings if each.subject in ENGINES and each.state == "ok"), None)
    if format == "json":
        destination.write_json({"engine": engine, "findings": findings})
    else:
        destination.write_page(describe_findings(findings, engine))
    return 0 if engine else 3
