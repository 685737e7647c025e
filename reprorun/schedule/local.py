"""Schedules for this machine: a systemd user timer, or a crontab line."""

import shlex
from dataclasses import dataclass, field
from datetime import time
from pathlib import PurePath

from reprorun.errors import InputError
from reprorun.schedule.checks import DEFAULT_NAME, check_schedule

# Vixie cron and its heirs cut or refuse a longer command.
LONGEST_CRON_COMMAND = 998


@dataclass(frozen=True)
class LocalJob:
    """Raises InputError for a relative path, a credential or a control character."""

    command: tuple[str, ...]  # (python, "-m", "reprorun", "nightly", suite), both paths absolute
    at: time  # in the machine's time zone
    logs: PurePath  # the folder for cron's log
    env: dict[str, str] = field(default_factory=dict)  # a scheduler passes on nothing else, not even PATH
    name: str = DEFAULT_NAME  # of the units and the log; give each suite its own

    def __post_init__(self) -> None:
        check_schedule(self.name, self.env, [*self.command, str(self.logs)])
        for path in (PurePath(self.command[0]), self.logs):
            if not path.is_absolute():
                raise InputError(f"A scheduler needs an absolute path, not {path}.")


def systemd_units(job: LocalJob) -> dict[str, str]:
    """The service and its timer, by file name, for ~/.config/systemd/user. Output goes to the journal.

    The user then runs `systemctl --user enable --now NAME.timer`, and `loginctl enable-linger` for
    nights on which they are logged out.
    """
    # Through sh, because systemd refuses an executable whose path has a quote or a backslash.
    words = ("-c", 'exec "$@"', job.name, *job.command)
    start = " ".join(_unit_word(word.replace("$", "$$")) for word in words)
    environment = "\n".join(f"Environment={_unit_word('='.join(pair))}" for pair in job.env.items())
    service = f"""\
[Unit]
Description=Run a reprorun suite ({job.name})

[Service]
Type=oneshot
{environment}
ExecStart=/bin/sh {start}
"""
    timer = f"""\
[Unit]
Description=Run a reprorun suite every day ({job.name})

[Timer]
OnCalendar=*-*-* {job.at:%H:%M}:00
Persistent=true

[Install]
WantedBy=timers.target
"""
    return {f"{job.name}.service": service, f"{job.name}.timer": timer}


def crontab_line(job: LocalJob) -> str:
    """One line for `crontab -e`, with its newline. Output is appended to NAME.log."""
    settings = [f"{name}={_cron_word(value)}" for name, value in job.env.items()]
    run, logs = " ".join([*settings, *map(_cron_word, job.command)]), _cron_word(str(job.logs))
    command = f"mkdir -p {logs} && {run} >>{logs}/{job.name}.log 2>&1"
    if (size := len(command.encode())) > LONGEST_CRON_COMMAND:
        raise InputError(
            f"The command takes {size} bytes and cron reads {LONGEST_CRON_COMMAND}. "
            "Use shorter paths, fewer variables or a systemd timer."
        )
    return f"{job.at.minute} {job.at.hour} * * * {command}\n"


def _unit_word(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return escaped if shlex.quote(word) == word else f'"{escaped}"'


def _cron_word(word: str) -> str:
    # Crons differ on whether they unescape \% and \\. So the first stands outside quotes, where the shell
    # would do it for them, and the second never occurs.
    return "\\%".join(shlex.quote(part).replace("\\", "\\''") for part in word.split("%"))
