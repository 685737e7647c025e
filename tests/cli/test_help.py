"""Help and completion."""

import os
import pty
import shlex
import subprocess
import sys

import click
import pytest

from reprorun.cli import reprorun

PATH = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"


def commands(command=reprorun, words=("reprorun",)):
    yield pytest.param(command, words, id=" ".join(words))
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(None, name), (*words, name))


def parse(words):
    command, context = reprorun, None
    while isinstance(command, click.Group) and words and (inner := command.get_command(context, words[0])):
        context = click.Context(command, context)
        command, words = inner, words[1:]
    command.make_context("example", words, context)


@pytest.mark.parametrize(("command", "words"), list(commands()))
def test_every_help_has_examples_that_parse(command, words):
    lines = (
        command.get_help(click.Context(command)).partition("Example")[2].partition("Options:")[0].splitlines()
    )
    examples = [
        shlex.split(line[line.index("reprorun ") :], comments=True) for line in lines if "reprorun " in line
    ]
    assert any(tuple(example[: len(words)]) == words for example in examples)
    for example in examples:
        ends = [index for index, word in enumerate(example) if word in ("|", ">", ">>", "<", "&&")]
        parse(example[1 : min(ends, default=None)])


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("sh", "shell show"),
        ("matrix --back", "--backtrace"),
        ("matrix --format ma", "markdown"),
        ("cache pr", "prune"),
    ],
)
def test_bash_completes(line, offered):
    script = f"""
        eval "$(_REPRORUN_COMPLETE=bash_source reprorun)"
        COMP_WORDS=(reprorun {line}) COMP_CWORD={len(line.split())}
        $(complete -p reprorun | sed 's/.*-F \\([^ ]*\\).*/\\1/') reprorun
        echo "${{COMPREPLY[@]}}"
    """
    output = subprocess.check_output(["bash", "-c", script], env=os.environ | {"PATH": PATH}, text=True)
    assert sorted(output.split()) == offered.split()


def test_a_terminal_is_told_once_where_dependencies_come_from(any_engine, write):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "reprorun", "matrix", "--py", "3.12", "--engine", any_engine]
    with subprocess.Popen([*command, write("repro.py", "pass")], stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as screen, pytest.raises(OSError, match="Input/output"):  # noqa: PT012
            while True:
                shown += screen.read(4096)
    assert shown.count(b"Dependencies come from") == 1
