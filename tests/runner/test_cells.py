"""Axes, shared options and scheduling."""

from dataclasses import replace

import pytest

import reprorun
from reprorun.home import Home
from reprorun.model.cell import Cell, Options
from reprorun.model.task import Task
from reprorun.runner import Runner
from reprorun.sources import load_repro


def test_axes_multiply(any_engine, index, write):
    for name, version, day in (
        ("lib", "1.0", "2020-01-01"),
        ("lib", "2.0", "2021-01-01"),
        ("pin", "1.0", "2019-01-01"),
    ):
        index.wheel(name, version, day=day)
    index.wheel("pin", "2.0", day="2019-01-01")
    script = write(
        "repro.py", "import os, lib, pin\nprint(os.environ.get('MODE'), pin.__version__, lib.__version__)"
    )
    axes = {"env": ["MODE=", "MODE"], "with_": ["pin==1.0", "pin==2.0"], "as_of": "2020-06-01,2021-06-01"}
    cells = reprorun.matrix(script, py="3.12", engine=any_engine, **axes).cells
    assert [cell.number for cell in cells] == list(range(1, 9))
    for cell in cells:
        lib = {"2020-06-01": "1.0", "2021-06-01": "2.0"}[cell.variant["as-of"]]
        assert cell.stdout == f"{cell.variant['MODE']} {cell.variant['pin']} {lib}\n"
    assert len({cell.stdout for cell in cells}) == 8


def test_too_many_cells_are_refused(run_once):
    with pytest.raises(reprorun.InputError, match="limit is 10000"):
        run_once("pass", env=[f"{name}={value}" for name in "ABCDE" for value in range(9)])


def test_the_script_runs_as_python_would_run_it(run, write):
    script = (
        "import sys\nprint(__name__, sys.argv, sys.path[0], repr(sys.stdin.read()), open('rows.csv').read())"
    )
    cell = run(script, args=["--size", "a b"], file=write("elsewhere/rows.csv", "1,2"))
    assert cell.stdout == "__main__ ['repro.py', '--size', 'a b'] /work '' 1,2\n"


def test_only_what_the_script_wrote_is_kept(run, tmp_path, write):
    script = "open('changed.txt', 'a').write('!')\nopen('new.bin', 'wb').write(bytes(3 << 20))"
    cell = run(
        script, keep=tmp_path / "out", file=[write("a/changed.txt", "old"), write("a/same.txt", "old")]
    )
    assert cell.kept == ("changed.txt", "new.bin")
    assert (tmp_path / "out/1/changed.txt").read_text() == "old!"
    assert (tmp_path / "out/1/new.bin").stat().st_size == 3 << 20


def test_cells_run_side_by_side_but_no_more_than_jobs(run_once):
    script = "import time\nprint(time.monotonic())\ntime.sleep(1)\nprint(time.monotonic())"
    spans = [
        [float(line) for line in cell.stdout.split()]
        for cell in run_once(script, env=[f"N={n}" for n in range(4)], jobs=2)
    ]
    assert max(sum(start <= moment < end for start, end in spans) for moment, _ in spans) == 2


def test_an_oom_under_the_default_share_is_rerun_alone(any_engine, home, write):
    repro = load_repro(str(write("repro.py", "import time\nblock = b'x' * (300 << 20)\ntime.sleep(0.3)")))
    tasks = [Task(number, repro, Cell("3.12"), Options()) for number in (1, 2)]
    with Runner(Home.locate(home), any_engine, jobs=2) as runner:
        runner.capabilities = replace(runner.capabilities, memory=500 << 20)  # a small machine
        assert [finished.result.outcome for finished in runner.run(tasks)] == ["pass", "pass"]


def test_only_needed_follows_imports_made_while_running(run, index):
    lazy = (
        "import importlib.metadata\ntry:\n importlib.import_module('speedup')\nexcept ImportError:\n pass\n"
    )
    index.wheel(
        "app", "1.0", files={"app.py": lazy + "importlib.metadata.version('data-only')"}, requires=["base"]
    )
    index.wheel("fast-thing", "1.0", files={"speedup.py": "import deeper\nprint('fast')"})
    index.wheel("data-only", "1.0", files={})
    for name in ("base", "deeper", "unused"):
        index.wheel(name, "1.0")
    freeze = "".join(f"{name}==1.0\n" for name in index.projects)
    cell = run("import app", freeze, only_needed=True, py="3.8")
    assert (cell.outcome, cell.stdout) == ("pass", "fast\n")
    assert set(cell.packages) == set(index.projects) - {"unused"}
    assert [(drift.name, drift.kind) for drift in cell.drift] == [("unused", "dropped")]


def test_only_needed_adds_a_program_of_the_freeze(run_once, index):
    index.wheel("tool", "1.0", files={"inner.py": "main = print"}, scripts={"tool": "inner:main"})
    assert (
        run_once("import subprocess\nsubprocess.run(['tool'])", "tool==1.0", only_needed=True).outcome
        == "pass"
    )
