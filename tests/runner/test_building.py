"""Source builds, in real sandboxes."""

import platform
import shutil
import subprocess

import pytest

import reprorun
from tests.support.index import LocalIndex, make_wheel

LINUX = f"manylinux2014_{platform.machine()}"


def test_a_build_happens_once_and_reveals_its_dependencies(run, index):
    index.sdist("built", "1.0", requires=["lib"], setup=f"# {index.url}")
    index.wheel("lib", "1.0")
    cells = run("import built, lib", "built==1.0", env=["A=1", "A=2"])
    assert [(cell.outcome, cell.packages) for cell in cells] == [("pass", {"built": "1.0", "lib": "1.0"})] * 2
    index.requests.clear()
    assert run("import built", "built==1.0\nlib==1.0").outcome == "pass"
    assert index.downloads() == []


def test_build_tools_are_of_their_own_time_and_later_when_those_fail(run_once, index):
    for version, day in (("1.0", "2019-01-01"), ("1.5", "2021-01-01"), ("3.0", "2022-01-01")):
        index.wheel("tool", version, day=day)
    for name, wanted in (("own-time", "1.0"), ("same-series", "1.5"), ("newest", "3.0")):
        setup = f"import tool\nassert tool.__version__ == '{wanted}'  # {index.url}"
        index.sdist(name, "1.0", day="2020-01-01", build_requires=["tool"], setup=setup)
    cell = run_once("import own_time, same_series, newest", "own-time==1.0\nsame-series==1.0\nnewest==1.0")
    assert (cell.outcome, cell.drift) == ("pass", ())


def test_a_failed_build_is_dropped_with_its_log_and_remembered(run_once, index, cli):
    index.sdist("broken", "1.0", setup=f"raise RuntimeError('no luck')  # {index.url}")
    index.wheel("lib", "1.0")
    cell = run_once("import lib", "broken==1.0\nlib==1.0")
    (drift,) = cell.drift
    assert (cell.outcome, drift.kind) == ("pass", "dropped")
    assert "RuntimeError: no luck" in drift.reason
    assert "Traceback" in cli(*drift.reason.split("`")[1].split()[1:]).stdout
    stages = []
    again = run_once("import broken", "broken==1.0", watch=lambda step: stages.append(step.stage))
    assert again.outcome == "setup-error"
    assert "building broken" not in stages
    assert run_once("pass", "broken==1.0", exact=True).outcome == "setup-error"


def test_a_pin_whose_build_fails_moves_when_a_neighbour_has_a_wheel(run_once, index):
    index.wheel("native", "1.0", tag=f"cp38-cp38-{LINUX}")
    index.sdist("native", "1.0", setup="raise SystemExit(1)")
    index.wheel("native", "1.1", tag=f"cp312-cp312-{LINUX}")
    cell = run_once("import native", "native==1.0")
    assert (cell.outcome, cell.packages, cell.drift[0].kind) == ("pass", {"native": "1.1"}, "moved")


def test_a_build_has_a_time_limit(run_once, index, monkeypatch):
    monkeypatch.setenv("REPRORUN_BUILD_TIMEOUT", "1")
    index.sdist("slow", "1.0", setup="import time\ntime.sleep(600)")
    assert "took over 1 s" in run_once("pass", "slow==1.0").drift[0].reason


def test_an_outage_during_a_build_is_not_remembered(run_once, index, monkeypatch):
    monkeypatch.setattr("reprorun.retrying.ATTEMPTS", 2)
    index.sdist("built", "1.0", build_requires=["tool"], setup=f"# {index.url}")
    index.wheel("tool", "1.0")
    index.fault = lambda handler: "/tool" in handler.path and not handler.answer(503)
    assert "answered 503" in run_once("import built", "built==1.0").reason
    index.fault = None
    assert run_once("import built", "built==1.0").outcome == "pass"


def test_a_module_that_setup_imports_unannounced_is_supplied(run_once, index):
    index.wheel("helper", "1.0")
    index.sdist("careless", "1.0", setup=f"import helper  # {index.url}")
    assert run_once("import careless", "careless==1.0").outcome == "pass"


def test_a_wheel_that_uv_refuses_is_still_installed(run, index):
    index.add(
        "sloppy",
        *make_wheel(
            "sloppy",
            "1.0",
            {"sloppy.py": "", "large.bin": bytes(9 << 20)},
            requires=["gone (>=3.) ; extra == 'all'"],
            python=">=3.99",
        ),
    )
    assert run("import sloppy", "sloppy==1.0").outcome == "pass"


@pytest.fixture
def c_extension(monkeypatch):
    """On an extra index, as setuptools comes from the machine's own."""
    source = """
        #include <Python.h>
        static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "tiny", "compiled by gcc " __VERSION__, -1, NULL};
        PyMODINIT_FUNC PyInit_tiny(void) { return PyModule_Create(&module); }
    """
    with LocalIndex() as extra:
        arguments = "name='reprorun-tiny', version='1.0', ext_modules=[Extension('tiny', ['tiny.c'])]"
        members = {
            "setup.py": f"from setuptools import *\nsetup({arguments})  # {extra.url}",
            "tiny.c": source,
        }
        extra.sdist("reprorun-tiny", "1.0", day="2024-01-01", members=members)
        monkeypatch.setenv("UV_INDEX", extra.url)
        yield "import tiny\nprint(tiny.__doc__)", "reprorun-tiny==1.0"


def test_a_c_extension_is_compiled_with_setuptools(run, c_extension):
    assert run(*c_extension).stdout.startswith("compiled by gcc")


@pytest.mark.slow
def test_a_host_with_no_compiler_gets_conda_forges(bwrap, c_extension, write, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(
        shutil, "which", lambda name, **where: None if name == "gcc" else which(name, **where)
    )
    script, freeze = write("repro.py", c_extension[0]), write("pins.txt", c_extension[1])
    (cell,) = reprorun.matrix(script, freeze=freeze, py="3.12", engine=bwrap).cells
    own = subprocess.check_output(["gcc", "-dumpfullversion"], text=True)
    assert cell.stdout.startswith("compiled by gcc 12."), cell.drift
    assert cell.stdout.split()[-1] != own.strip()
