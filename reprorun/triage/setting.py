"""Replays a job's shell trace (`set -x`) for the variables and packages that it set up."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise, takewhile

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.ASCII | re.DOTALL)
# These describe the runner, and would break or mislead a sandbox.
RUNNER_VARIABLE = re.compile(
    r"PATH|HOME|PWD|PS1|TMPDIR|VIRTUAL_ENV|PYTHON(?:PATH|HOME)|(?:DY)?LD_\w+|(?:_*CONDA|_CE|GITHUB|RUNNER)_\w+"
)
SECRET_VARIABLE = re.compile(r"(?:^|_)(?:TOKEN|SECRET|PASSWORD|CREDENTIALS|(?:API|ACCESS)_KEY)(?:_|$)")
APT_PACKAGE = re.compile(r"([a-z0-9][a-z0-9+.-]+)(?::[a-z0-9]+)?(?:=[\w.+:~*-]+)?")
APT_OPTIONS_WITH_VALUE = {"-o", "-t", "-c", "--option", "--target-release", "--config-file"}
# Reading a command takes more than linear time in the length of one word.
LONGEST_COMMAND = 20_000


@dataclass(frozen=True)
class Setting:
    variables: dict[str, str]  # exported, with their last values
    apt: tuple[str, ...]
    left_out: tuple[str, ...]  # exported, but the runner's own, secret, or not plain text


def read_setting(context: Sequence[str]) -> Setting:
    """`context` is Dr. CI's `failure_context`: the last commands, newest first."""
    values: dict[str, str | None] = {}
    exported: dict[str, None] = {}
    apt: list[str] = []
    for line in reversed(context):
        program, *arguments = _words(line) or [""]
        exports = _exports(program, arguments)
        for word in arguments if exports else [] if arguments else [program]:
            if match := ASSIGNMENT.fullmatch(word):
                # Bash writes a value with control characters as $'...', which shlex misreads.
                values[match[1]] = None if "$'" in line else match[2]
        names = [word.partition("=")[0] for word in arguments]
        if exports:
            exported |= dict.fromkeys(name for name in names if name.isidentifier())
        elif program == "unset" or (program == "export" and "-n" in arguments):
            for name in names:
                exported.pop(name, None)
        apt += _apt_packages([program, *arguments])
    kept = {
        name: value for name in exported if (value := values.get(name)) is not None and _fits(name, value)
    }
    return Setting(kept, tuple(dict.fromkeys(apt)), tuple(name for name in exported if name not in kept))


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line.lstrip("+ ")) if len(line) <= LONGEST_COMMAND else []
    except ValueError:
        return []  # the first line of a command that goes on


def _exports(program: str, arguments: Sequence[str]) -> bool:
    if program == "export":
        return not {"-n", "-f"}.intersection(arguments)
    return program == "declare" and "-x" in arguments


def _fits(name: str, value: str) -> bool:
    secret = "***" in value or SECRET_VARIABLE.search(name)
    return value.isprintable() and not secret and not RUNNER_VARIABLE.fullmatch(name)


def _apt_packages(words: Sequence[str]) -> Iterator[str]:
    def is_prefix(word: str) -> bool:
        return word in ("sudo", "env", "retry", "time") or word.startswith("-") or "=" in word

    command = list(takewhile(lambda word: word not in ("&&", "||", ";", "|"), dropwhile(is_prefix, words)))
    if not command or command[0].rpartition("/")[2] not in ("apt", "apt-get") or "install" not in command:
        return
    operands = command[command.index("install") :]
    for before, word in pairwise(operands):
        if before not in APT_OPTIONS_WITH_VALUE and (match := APT_PACKAGE.fullmatch(word)):
            yield match[1]
