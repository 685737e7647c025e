"""The options that several commands share. Their names are the API's arguments."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _many(*names: str, metavar: str, help: str, type: Any = None) -> Callable[[Any], Any]:
    return click.option(*names, multiple=True, metavar=metavar, help=help, type=type)


def _flag(name: str, help: str) -> Callable[[Any], Any]:
    return click.option(name, is_flag=True, help=help)


PATH = click.Path(readable=False)  # for shell completion; the readers say what is wrong with one

source = click.argument("source", type=PATH)
args = click.argument("args", nargs=-1)
script = click.option(
    "--script", metavar="NAME", help="Which of a report's scripts to use: a number or name."
)
file = _many("--file", metavar="PATH", type=PATH, help="Copy this file or folder beside the script.")
py = _many("--py", metavar="VERSIONS", help="Pythons, such as 3.8,3.11.8,3.14t,pypy3.9 or 3.9..3.13.")
freeze = _many("--freeze", metavar="FILE", type=PATH, help="An environment, in any form that people paste.")
env = _many(
    "--env", metavar="NAME[=VALUE]", help="A variable. Repeat a name for variants; a bare name is unset."
)
with_ = _many(
    "--with",
    "with_",
    metavar="REQUIREMENT",
    help="A pin, folder, wheel or git URL that replaces the freeze's. Repeat a package for variants.",
)
as_of = _many("--as-of", metavar="DATES", help="Resolve what is not pinned as of these UTC days.")
axes = together(
    py,
    freeze,
    env,
    with_,
    _many("--without", metavar="PKG", help="Add a variant that lacks this package."),
    _many("--latest", metavar="PKG", help="Add a variant with this package's newest release."),
    as_of,
)
rebuilding = together(
    _flag("--exact", "Let no pin move or be dropped."),
    _flag("--only-needed", "Install only what the script reaches."),
    _flag("--allow-urls", "Fetch the URLs and use the indexes that a freeze names."),
    _many("--apt", metavar="PKG", help="A Debian package to install (Docker only)."),
)
running = together(
    _flag("--network", "Let the script reach the network, but not this machine's loopback."),
    _flag("--gpus", "Give each cell one NVIDIA GPU to itself."),
    click.option(
        "--timeout", type=float, default=300, metavar="SECONDS", help="The script's time limit [300]."
    ),
    click.option(
        "--memory", metavar="SIZE", help="Each cell's memory, such as 2g [the engine's, shared out]."
    ),
    click.option("--repeat", type=int, default=1, metavar="N", help="Run each cell N times."),
    click.option("--expect", metavar="REGEX", help="The bug's text in the output."),
    click.option("--check", metavar="EXPR", help="Must be true in the script's globals at its end."),
)
backtrace = _flag("--backtrace", "Run a crashed cell again under gdb, and show its native stack.")
engine = click.option(
    "--engine",
    type=click.Choice(["auto", "docker", "bwrap"]),
    default="auto",
    envvar="REPRORUN_ENGINE",
    help="auto is Docker when a daemon answers, else bubblewrap.",
)
jobs = click.option(
    "--jobs", "-j", type=click.IntRange(1, 1024), metavar="N", help="How many scripts run at once."
)
cluster = click.option(
    "--cluster", metavar="ADDRESS", help="Run the cells on this Dask scheduler's workers, --jobs on each."
)
refresh = _flag("--refresh", "Ask the index anew, and retry source builds that failed.")


def output(formats: Sequence[str]) -> Callable[[F], F]:
    return together(
        click.option(
            "--format", type=click.Choice(formats), default=formats[0], help="How to write the result."
        ),
        click.option("--output", "-o", type=PATH, metavar="FILE", help="Write the result to this file."),
    )
