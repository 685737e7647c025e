"""The commands that get inside a recorded cell, or hand it over."""

import os
import sys

import click

from reprorun.cli import options
from reprorun.errors import InputError

_cell = options.together(click.argument("run"), click.argument("cell", type=click.IntRange(1)))


@click.command()
@_cell
@click.option("--engine", type=click.Choice(["docker", "bwrap"]), help="Another than the one that ran it.")
def shell(run: str, cell: int, engine: str | None) -> int:
    """Open a shell in a recorded cell's sandbox.

    It has the cell's packages, variables and files, and nothing written in it is kept. Commands may also come
    from standard input. The exit status is the shell's.

    \b
    Examples:
      reprorun shell last 2
      echo 'python -X dev repro.py' | reprorun shell last 2
    """
    from reprorun.api import handing
    from reprorun.cli.console import tell
    from reprorun.cli.terminal import UserTerminal

    with UserTerminal() as terminal:
        commands = None if terminal.interactive else sys.stdin.buffer.read()
        return handing.shell(
            run, cell, terminal, term=terminal.name, commands=commands, engine=engine, tell=tell
        )


@click.command()
@_cell
@click.argument("target", metavar="DIR", type=options.PATH)
@click.option(
    "--format",
    type=click.Choice(["docker", "script"]),
    help="A folder for Docker, or one PEP 723 script [script for a name that ends in .py, and for -].",
)
def export(run: str, cell: int, target: str, format: str | None) -> None:
    """Write a recorded cell out, to run without reprorun.

    DIR, a new or empty folder, gets a Dockerfile, a lock with hashes, the script's files and a README. A name
    that ends in .py gets one script with PEP 723 metadata instead. Credentials and private addresses stay out.

    \b
    Examples:
      reprorun export last 2 crash/
      reprorun export last 2 crash.py
    """
    from reprorun.api import handing
    from reprorun.cli.console import Destination, tell
    from reprorun.render.text import plain

    if format == "script" or (format is None and (target == "-" or target.endswith(".py"))):
        if target != "-" and os.path.lexists(target):
            raise InputError(f"{target} exists; name a new file")
        destination, script = Destination(target), handing.export_script(run, cell, tell=tell)
        destination.write(plain(script) if destination.is_terminal else script)
    else:
        handing.export(run, cell, target, tell=tell)
        tell(f"Written to {target}; its README.md says how to build and run it.")
