"""What is our doing is never the script's `fail`, and what is the script's is never ours."""

import pytest

import reprorun


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        ("import socket\nsocket.getaddrinfo('reprorun.invalid', 80)", "--network"),
        (
            """
            import socket
            def look_up():
                try:
                    return socket.getaddrinfo("reprorun.invalid", 80)
                except OSError:
                    return None
            look_up() or exit("We couldn't connect to the model hub")
            """,
            "--network",
        ),
        ("import ctypes\nctypes.CDLL('libnowhere.so.3')", "--apt libnowhere3"),
        ("import subprocess\nsubprocess.run(['no-such-tool'])", "--apt no-such-tool"),
        ("file = open('big', 'wb')\nfor _ in range(200):\n    file.write(bytes(1 << 20))", "--memory"),
    ],
)
def test_what_the_sandbox_lacks_is_a_setup_error(run, script, advice):
    cell = run(script, memory="256m")
    assert (cell.outcome, cell.signature) == ("setup-error", None)
    assert advice in cell.reason


@pytest.mark.parametrize(
    ("sibling", "script"),
    [
        ("helper.py", "import helper"),
        ("data.csv", "open('data.csv')"),
        ("data/rows.csv", "open('data/rows.csv')"),
    ],
)
def test_a_sibling_that_was_not_copied_is_named(run_once, write, sibling, script):
    path = write(sibling)
    name = sibling.partition("/")[0]
    assert f"--file {name}" in run_once(script).reason
    assert run_once(script, file=path.parent if "/" in sibling else path).outcome == "pass"


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("open('never-existed.csv')", "FileNotFoundError"),
        ("import imp", "ModuleNotFoundError"),
        ("import json.nothing", "ModuleNotFoundError"),
        ("import socket\nsocket.create_connection(('127.0.0.1', 9))", "ConnectionRefusedError"),
        ("raise ConnectionError('a bug in a client')", "ConnectionError"),
        (
            """
            import socket, traceback
            try:
                socket.getaddrinfo("reprorun.invalid", 80)
            except OSError:
                traceback.print_exc()
            1 / 0
            """,
            "ZeroDivisionError",
        ),
    ],
)
def test_the_scripts_own_failures_stay_its_own(run_once, script, error):
    cell = run_once(script)
    assert (cell.outcome, cell.error) == ("fail", error)


def test_tripping_over_a_dropped_package_is_a_setup_error(run_once, index):
    index.wheel(
        "app",
        "1.0",
        files={"app.py": "try:\n import gone\nexcept ImportError:\n raise RuntimeError('install gone')"},
    )
    for script in ("import gone", "import app", "from importlib import metadata\nmetadata.version('gone')"):
        cell = run_once(script, "app==1.0\ngone==2.0")
        assert cell.outcome == "setup-error"
        assert "gone, which was dropped" in cell.reason


def test_a_packages_undeclared_import_is_its_own_bug(run_once, index):
    index.wheel("app", "1.0", files={"app.py": "import undeclared"})
    assert run_once("import app", "app==1.0\nappnope==0.1\nprivate-tool==3").outcome == "fail"


def test_an_import_that_the_freeze_lacks_says_how_to_add_it(run_once, index):
    index.wheel("app", "1.0")
    assert "--with pyyaml" in run_once("import yaml", "app==1.0").reason


def test_a_package_that_one_freeze_lacks_is_the_scripts_to_miss(any_engine, index, write):
    index.wheel("app", "1.0")
    index.wheel("extra", "1.0")
    freezes = [write("good.txt", "app==1.0\nextra==1.0"), write("bad.txt", "app==1.0")]

    cells = reprorun.matrix(
        write("repro.py", "import extra"), py="3.12", freeze=freezes, engine=any_engine
    ).cells
    assert [cell.outcome for cell in cells] == ["pass", "fail"]


def test_a_failure_inside_a_moved_package_is_flagged(run_once, index):
    index.wheel("lib", "1.0", files={"lib.py": "raise ValueError"})
    index.wheel("lib", "2.0", python=">=3.99")
    cell = run_once("import lib", "lib==2.0")
    assert cell.outcome == "fail"
    assert any("possibly due to the move" in note for note in cell.notes)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        ("[sys.executable, 'helper.py']", "--file helper.py"),
        ("[sys.executable, '-c', 'import gone']", "gone, which was dropped"),
        ("[sys.executable, '-c', 'import gone'], capture_output=True", "gone, which was dropped"),
        ("[sys.executable, '-m', 'pip'], capture_output=True", "--with pip"),
        ("'no-such-tool --version', shell=True", "--apt no-such-tool"),
        ("[sys.executable, '-c', '1 / 0']", None),
    ],
)
def test_a_child_that_trips_over_our_rebuild(run_once, index, write, call, advice):
    write("helper.py")
    cell = run_once(f"import subprocess, sys\nsubprocess.run({call}, check=True)", "gone==1.0")
    assert advice in cell.reason if advice else cell.outcome == "fail"


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ("raise KeyError('column not found in rows.csv')", "fail"),
        ("assert False, 'expected Read-only file system'", "fail"),
        ("import socket\nraise socket.gaierror(-2, 'Name or service not known')", "fail"),
        ("import ctypes\nctypes.CDLL('./build/libmine.so')", "fail"),
        (
            "import ctypes, sys\nprint('libcudart.so.11: cannot open shared object file', file=sys.stderr)\n"
            "ctypes.string_at(0)",
            "segfault",
        ),
        ("input()", "setup-error"),
        ("import sqlite3\nsqlite3.connect('rows.csv').execute('select * from t')", "setup-error"),
        ("try:\n    import helper\nexcept ImportError:\n    exit(1)", "setup-error"),
    ],
)
def test_words_alone_are_no_evidence(run_once, write, script, outcome):
    write("rows.csv")
    write("helper.py")
    assert run_once(script).outcome == outcome


def test_under_pytest_a_real_failure_outweighs_one_of_ours(run_once, write):
    write("rows.csv")
    reads = "def test_reads():\n    open('rows.csv')\n"
    assert "--file rows.csv" in run_once(reads).reason
    assert run_once(reads + "def test_sums():\n    assert 1 == 2\n").error == "AssertionError"
    assert "--with pytest-mock" in run_once("def test_mocks(mocker):\n    pass\n").reason
    write("conftest.py")
    assert "--file conftest.py" in run_once("def test_uses(own_fixture):\n    pass\n").reason
