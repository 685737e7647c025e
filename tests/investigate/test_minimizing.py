import pytest

import reprorun
from tests.conftest import PYTHON


@pytest.fixture
def minimize(any_engine, write, index):
    def run(script, pins, **options):
        freeze = write("all.txt", pins.replace(" ", "\n"))
        options = {"py": PYTHON, "engine": any_engine, "freeze": freeze} | options
        return reprorun.minimize(write("repro.py", script), **options)

    return run


@pytest.mark.parametrize("name", ["small.txt", "small.py"])
def test_what_is_written_reproduces_through_matrix(publish, minimize, any_engine, tmp_path, name):
    publish(
        "app", "1", "import dep\ntry: import optional\nexcept ImportError: pass\ndep.go()", requires=["dep"]
    )
    publish("dep", "1 2 3", "def go(): assert V != '2', 'broken'")
    for idle in ("optional", "idle", "unused"):
        publish(idle, "1")
    result = minimize("import app", "app==1 dep==2 optional==1 idle==1 unused==1", write=tmp_path / name)
    assert (result.status, result.pins, result.original) == ("found", {"app": "1", "dep": "2"}, 5)
    source, freeze = (name, ()) if name.endswith(".py") else ("repro.py", tmp_path / name)
    (cell,) = reprorun.matrix(tmp_path / source, freeze=freeze, engine=any_engine).cells
    assert (cell.signature, cell.packages) == (result.signature, result.pins)
    assert cell.python.startswith(PYTHON)


def test_a_dependency_whose_newer_release_would_hide_the_failure_stays_pinned(publish, minimize):
    code = "try: from dep import V as seen\nexcept ImportError: seen = '1'\nassert seen != '1', 'broken'"
    publish("app", "1", code, requires=["dep"])
    publish("dep", "1 2")
    publish("idle", "1")
    assert minimize("import app", "app==1 dep==1 idle==1").pins == {"app": "1", "dep": "1"}


@pytest.mark.parametrize("name", ["none.txt", "none.py"])
def test_a_failure_that_needs_no_package(publish, minimize, tmp_path, name):
    publish("idle", "1")
    result = minimize("value = 1", "idle==1", check="value == 2", write=tmp_path / name)
    assert (result.status, result.pins, result.result.outcome) == ("found", {}, "wrong")


def test_a_script_of_several_files_is_written_as_one(publish, minimize, write, tmp_path):
    publish("lib", "1")
    helper = write("helper.py", "import lib\ndef go(): raise KeyError(lib.V)")
    result = minimize("import helper\nhelper.go()", "lib==1", file=helper, write=tmp_path / "one.py")
    assert (result.status, result.pins) == ("found", {"lib": "1"})


def test_nothing_is_written_when_nothing_fails(publish, minimize, tmp_path):
    publish("lib", "1")
    result = minimize("import lib", "lib==1", write=tmp_path / "small.txt")
    assert (result.status, result.exit_status, result.written) == ("nothing-fails", 1, None)
    assert not (tmp_path / "small.txt").exists()


def test_no_file_is_overwritten(minimize, tmp_path):
    with pytest.raises(reprorun.InputError, match="exists already"):
        minimize("1 / 0", "lib==1", write=tmp_path / "repro.py")
