"""`matrix`, `plan` and `show` as users call them."""

import os
import pty
import subprocess
import sys
from xml.etree import ElementTree

import pytest

CELL_KEYS = """python freeze variant outcome exit_code signal error signature reason reproduced warnings stdout stderr
seconds platform packages drift"""


@pytest.fixture(autouse=True)
def _one_engine(any_engine, monkeypatch):
    monkeypatch.setenv("REPRORUN_ENGINE", any_engine)


def test_results_go_to_standard_output_in_each_format_and_show_gives_them_back(cli, index, write):
    index.wheel("lib", "1.0")
    write("freeze.txt", "lib==1.0")
    write("repro.py", "import lib, os\nprint('hello')\nassert not os.environ.get('BREAK'), 'broken'")
    done = cli("matrix", "repro.py", "--py", "3.12", "--env", "BREAK", "--env", "BREAK=1", "--format", "json")
    run, (passed, failed) = done.document["run"], done.document["cells"]
    assert (done.returncode, done.document["schema"]) == (1, 1)
    assert "freeze.txt beside the script" in done.stderr
    assert set(CELL_KEYS.split()) <= set(passed)
    assert (passed["variant"], passed["freeze"], failed["error"]) == (
        {"BREAK": None},
        "freeze.txt",
        "AssertionError",
    )
    assert cli("show", run, "--format", "json").document == done.document
    assert "with BREAK=1" in cli("show", run).stdout
    assert all(text in cli("show", run, 2).stdout for text in ("hello", "AssertionError: broken", "lib==1.0"))
    assert (
        len(ElementTree.fromstring(cli("show", run, "--format", "junit").stdout).findall(".//failure")) == 1
    )
    assert (
        "reprorun matrix --py 3.12 --env BREAK --env BREAK=1 repro.py"
        in cli("show", run, "--format", "markdown").stdout
    )


def test_exit_status_is_0_for_a_pass_and_3_when_only_setup_failed(cli, index, write, tmp_path):
    done = cli("matrix", "-", "--py", "3.12", "--output", "table.txt", stdin="print('piped')\n")
    assert (done.returncode, done.stdout) == (0, "")
    assert "pass" in (tmp_path / "table.txt").read_text()
    assert cli("matrix", write("repro.py"), "--py", "3.12", "--with", "nothing==1.0").returncode == 3
    assert cli("plan", "repro.py", "--py", "3.12", "--with", "nothing==1.0").returncode == 3


def test_a_secret_variable_reaches_the_script_and_no_result(cli, write):
    write("repro.py", "import os\nassert os.environ['HF_TOKEN'] == 'can' + 'ary'")
    done = cli("matrix", "repro.py", "--py", "3.12", "--env", "HF_TOKEN=canary", "--format", "markdown")
    assert done.returncode == 0
    assert "canary" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("matrix nothing.py", "nothing.py"),
        ("matrix repro.py --freeze nothing.txt", "nothing.txt"),
        ("matrix repro.py --freeze binary.txt", "binary.txt"),
        ("matrix repro.py --file nothing.csv", "nothing.csv"),
        ("matrix repro.py --py 3.99", "nearest"),
        ("matrix repro.py --memory lots", "--memory"),
        ("matrix repro.py --memory 512", "with its unit"),
        ("matrix repro.py --timeout nan", "--timeout"),
        ("matrix repro.py --repeat 0", "--repeat"),
        ("matrix repro.py --expect (", "--expect"),
        ("matrix repro.py --check 1+", "--check"),
        ("matrix repro.py --env =1", "--env"),
        ("matrix repro.py --as-of 01/02/2022", "--as-of"),
        ("matrix repro.py --with numpy=", "numpy="),
        ("matrix repro.py --with ./nothing", "does not exist"),
        ("matrix repro.py --apt x;reboot", "--apt"),
        ("matrix repro.py --keep repro.py", "--keep"),
        ("matrix repro.py --output nothing/out.json", "--output"),
        ("matrix repro.py --colour", "--colour"),
        ("show nothing", "no run"),
        ("cache prune --older-than soon", "--older-than"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(cli, write, tmp_path, arguments, cause):
    write("repro.py")
    (tmp_path / "binary.txt").write_bytes(bytes(range(256)) * 4)
    done = cli(*arguments.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    assert cause in done.stderr


def on_a_terminal(script, **env):
    ours, theirs = pty.openpty()
    env = (
        {name: value for name, value in os.environ.items() if name not in ("CI", "NO_COLOR")}
        | {"TERM": "xterm"}
        | env
    )
    command = [sys.executable, "-m", "reprorun", "matrix", script, "--py", "3.12"]
    shown = b""
    with (
        subprocess.Popen(command, stdout=theirs, stderr=theirs, env=env),
        open(ours, "rb", buffering=0) as screen,
    ):
        os.close(theirs)
        while True:
            try:
                shown += screen.read(4096)
            except OSError:  # the other end is closed
                return shown.decode()


def test_a_terminal_gets_a_live_grid_and_colour_unless_told_otherwise(home, write):
    script = write("repro.py", "import time\ntime.sleep(1.5)")
    live = on_a_terminal(script)
    assert "0 of 1 done" in live
    assert "\x1b[32m" in live
    assert "\x1b[3" not in on_a_terminal(script, NO_COLOR="1")
    assert "[1/1] 3.12: pass" in on_a_terminal(script, CI="true")
