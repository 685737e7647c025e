"""The command line: the only code that prints or exits. Commands import what they need when they run."""

import gc
import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

import click

from reprorun.errors import ReprorunError

# Each command's module, in the order that --help lists them.
_COMMANDS = {
    "matrix": "running",
    "plan": "running",
    "inspect": "reading",
    "diff": "reading",
    "bisect": "bisecting",
    "minimize": "bisecting",
    "nightly": "nightly",
    "watch": "nightly",
    "schedule": "nightly",
    "triage": "nightly",
    "show": "looking",
    "history": "looking",
    "shell": "handing",
    "export": "handing",
    "cache": "upkeep",
    "doctor": "upkeep",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"reprorun.cli.{_COMMANDS[cmd_name]}"), cmd_name)
        return command


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="reprorun")
def reprorun() -> None:
    """Run a bug report across Pythons and environments, in sandboxes.

    \b
    Examples:
      reprorun matrix --py 3.8,3.11 repro.py
      reprorun bisect --good good.txt --bad bad.txt repro.py
    """


def main() -> NoReturn:
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        status = reprorun.main(prog_name="reprorun", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = error.exit_code
    except click.ClickException as error:
        status = _complain(error.format_message(), 2)
    except ReprorunError as error:
        status = _complain(str(error), error.exit_status)
    except (KeyboardInterrupt, click.Abort):
        status = _complain("interrupted", 130)
    except OSError as error:
        status = _complain(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}", 3)
    except Exception:
        # Python's own exit status 1 would say that the script failed.
        sys.excepthook(*sys.exc_info())
        status = _complain("this is a fault in reprorun itself; please report it", 3)
    _exit(status)


def _complain(message: str, status: int) -> int:
    from reprorun.render.text import plain

    click.echo(f"reprorun: {plain(message)}", err=True)
    return status


def _exit(status: int) -> NoReturn:
    """Every sandbox is gone by now. A normal exit would still wait for look-ups that nobody needs."""
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)
