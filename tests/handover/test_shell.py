import contextlib
import fcntl
import os
import select
import signal
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest

from reprorun.cli.terminal import Screen

PROMPT = "(cell 1) /work$ "


class Session:
    """reprorun shell, on a real pseudo-terminal."""

    def __init__(self, run):
        self.ours, self.theirs = os.openpty()
        self.resize(91, 33)
        self.before, self.seen = termios.tcgetattr(self.theirs), ""
        start = (
            "import fcntl, termios; fcntl.ioctl(0, termios.TIOCSCTTY); from reprorun.cli import main; main()"
        )
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        command = [sys.executable, "-c", start, "shell", run, "1"]
        env = os.environ | {"TERM": "xterm-kitty"}
        self.process = subprocess.Popen(command, start_new_session=True, env=env, **streams)

    def resize(self, columns, rows):
        fcntl.ioctl(self.ours, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def type(self, keys, until):
        os.write(self.ours, keys.encode())
        deadline = time.monotonic() + 60
        while until not in self.seen:
            assert select.select([self.ours], [], [], max(0, deadline - time.monotonic()))[0], self.seen
            self.seen += os.read(self.ours, 1 << 16).decode()
        shown, _, self.seen = self.seen.partition(until)
        return shown

    @property
    def is_restored(self):
        return termios.tcgetattr(self.theirs) == self.before

    def close(self):
        self.process.kill()
        self.process.wait()
        for fd in (self.ours, self.theirs):
            with contextlib.suppress(OSError):
                os.close(fd)


@pytest.fixture
def record(index, write):
    import reprorun

    def record_on(engine):
        index.wheel("gauge", "1.4")
        script = write(
            "repro.py", "import gauge, os, sys; print(gauge.__version__, os.environ['A'], sys.argv[1])"
        )
        return reprorun.matrix(script, py="3.12", engine=engine, env="A=b", args=["c d"]).id

    return record_on


def test_a_session(record, engine):
    with contextlib.closing(Session(record(engine))) as session:
        assert f"on {engine}" in session.type("", PROMPT)
        assert not session.is_restored
        session.type("\x1b[A\r", "1.4 b c d\r\n")
        session.type("echo $TERM $(stty size)\r", "xterm-256color 33 91")
        session.resize(120, 40)
        session.type("until [ $(tput cols) = 120 ]; do sleep 0.1; done; stty size\r", "40 120")
        session.type(
            "python -c 'import time; print(6 * 7); [time.sleep(0.05) for _ in range(9999)]'\r", "42\r\n"
        )
        session.type("\x03", "KeyboardInterrupt")
        session.type("", PROMPT)
        session.type("yes $((8 * 8))\r", "64\r\n64\r\n")
        session.type("\x03", PROMPT)
        session.type("touch $VIRTUAL_ENV/x\r", "Read-only file system")
        assert "\x1b]" not in session.type("printf '\\e]52;c;eA==\\a%s\\n' $((9 * 9))\r", "81\r\n")
        os.write(session.ours, b"exit 7\r")
        assert session.process.wait(60) == 7
        assert session.is_restored


def test_the_terminal_is_restored_after_a_signal(record, any_engine):
    with contextlib.closing(Session(record(any_engine))) as session:
        session.type("", PROMPT)
        session.process.send_signal(signal.SIGTERM)
        assert session.process.wait(60) == 130
        assert session.is_restored


def test_it_ends_when_the_terminal_hangs_up(record, any_engine):
    with contextlib.closing(Session(record(any_engine))) as session:
        session.type("", PROMPT)
        os.close(session.ours)
        session.ours = -1
        assert session.process.wait(60) != 0


def test_piped_commands(record, engine, cli):
    done = cli("shell", record(engine), 1, stdin="python repro.py x\nseq 100000\nkill -SEGV $$")
    assert done.stdout == "1.4 b x\n" + "".join(f"{n}\n" for n in range(1, 100_001))
    assert (done.returncode, done.stderr) == (139, "")


def test_the_store_is_untouched_and_a_pruned_one_is_filled_again(record, bwrap, cli, home):
    run = record(bwrap)
    root = Path(cli("shell", run, 1, stdin="echo -n $VIRTUAL_ENV").stdout)
    environment = Path(home, "cache/store", root.relative_to("/opt/reprorun"))
    before = {path: path.lstat().st_mtime_ns for path in environment.rglob("*")}
    assert cli("shell", run, 1, stdin="rm -rf $VIRTUAL_ENV repro.py").returncode == 1
    assert {path: path.lstat().st_mtime_ns for path in environment.rglob("*")} == before
    (environment / ".reprorun/summary.json").unlink()
    assert cli("shell", run, 1, stdin="python repro.py x").stdout == "1.4 b x\n"


def test_a_cell_without_an_environment(cli, index, write, any_engine):
    options = ("--py", "3.12", "--engine", any_engine, "--with", "nowhere==1", "--format", "json")
    run = cli("matrix", write("repro.py", "pass"), *options).document["run"]
    for cell, message in ((1, "has no environment: "), (2, "has no cell 2")):
        done = cli("shell", run, cell)
        assert done.returncode == 2
        assert message in done.stderr


@pytest.mark.parametrize(
    "string", ["\x1b]52;c;x\x07", "\x1bPq\x1b\\", "\x1b\x1b]0;x", "\x1b\0]0;x", "\x9d0;x"]
)
def test_no_cut_lets_a_control_string_through(string):
    data = f"é\x1b[1m{string}".encode()
    for cut in range(len(data)):
        screen = Screen()
        shown = (screen.filter(data[:cut]) + screen.filter(data[cut:])).decode()
        assert shown.startswith("é\x1b[1m")
        assert not {"\x1b", "\x9d"} & set(shown[2:])
