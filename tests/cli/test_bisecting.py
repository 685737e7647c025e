import json
import signal
import subprocess
import sys

import pytest

from tests.conftest import PYTHON


@pytest.fixture
def search(cli, index, write, any_engine):
    for version in "123":
        index.wheel("lib", version)
    index.wheel("idle", "1")
    write("repro.py", "import lib\nassert lib.__version__ < '3', 'broken'")
    write("good.txt", "lib==1\nidle==1")
    write("bad.txt", "lib==3\nidle==1")
    return lambda *words: cli(*words, "repro.py", "--py", PYTHON, "--engine", any_engine)


def test_json_and_the_recorded_ends(search, cli, tmp_path):
    done = search("bisect", "--good", tmp_path / "good.txt", "--bad", "bad.txt", "--format", "json")
    assert (done.returncode, done.document["status"]) == (0, "found")
    wanted = {"name": "lib", "good": "1", "bad": "3", "last_good": "2", "first_bad": "3", "role": "cause"}
    assert done.document["culprits"][0].items() >= wanted.items()
    assert (
        " ".join(done.document["rerun"])
        == f"reprorun bisect --good good.txt --bad bad.txt --py {PYTHON} repro.py"
    )
    assert "lib 2 is good: pass" in done.stderr
    shown = cli("show", done.document["run"], "--format", "json").document
    assert [(cell["outcome"], cell["packages"]["lib"]) for cell in shown["cells"]] == [
        ("pass", "1"),
        ("fail", "3"),
    ]
    assert cli("export", "last", "2", "out.py").returncode == 0
    assert "lib==3" in (tmp_path / "out.py").read_text()


def test_ends_that_do_not_differ(search):
    done = search("bisect", "--good", "lib==1", "--bad", "lib==2", "--format", "markdown")
    assert done.returncode == 1
    assert "The two ends do not differ" in done.stdout


def test_minimize_writes_a_freeze(search, tmp_path):
    done = search("minimize", "--freeze", "bad.txt", "--write", "small.txt")
    assert done.returncode == 0
    assert "1 of 2 pins" in done.stdout
    assert (tmp_path / "small.txt").read_text() == f"# Python {PYTHON}\nlib==3\n"


def test_ctrl_c_shows_the_suspects_and_the_same_command_resumes(search, write, tmp_path, any_engine):
    write(
        "repro.py", "import lib, time\ntime.sleep(lib.__version__ == '2')\nassert lib.__version__ < '3', 'x'"
    )
    words = ["bisect", "--good", "good.txt", "--bad", "bad.txt", "--format", "json"]
    command = [sys.executable, "-m", "reprorun", *words, "repro.py", "--py", PYTHON, "--engine", any_engine]
    with subprocess.Popen(command, cwd=tmp_path, stdout=-1, stderr=-1, text=True) as process:
        next(line for line in process.stderr if "1 release" in line)
        process.send_signal(signal.SIGINT)
        assert json.loads(process.stdout.read())["suspects"][0]["name"] == "lib"
    assert process.returncode == 130
    resumed = search(*words).document
    assert resumed["culprits"][0]["first_bad"] == "3"
    assert "reused 2 of its runs" in resumed["notes"][0]
