import subprocess

import pytest

from tests.support.programs import program

CRASH = "import ctypes; ctypes.string_at(0)"
LIBRARY = """
#include <string.h>
void fall(char *to, int size) { memset(to, 1, size); }
void call(void (*back)(void)) { back(); }
"""
LOAD = "import ctypes, space; library = ctypes.CDLL(space.__path__[0] + '/fall.so')\n"


@pytest.fixture
def libraries(index, write, tmp_path):
    """Two packages that share a folder. Only one holds the library."""
    source = write("fall.c", LIBRARY)
    subprocess.run([program("cc"), "-shared", "-fPIC", "-o", tmp_path / "fall.so", source], check=True)
    index.wheel("space-calm", "1.0", files={"space/calm.py": ""})
    index.wheel("space-fall", "1.0", files={"space/fall.so": (tmp_path / "fall.so").read_bytes()})
    return "space-calm==1.0\nspace-fall==1.0"


def test_a_fault_in_libc_belongs_to_the_package_that_called_it(run, libraries):
    script = (
        LOAD + "import os, sys\nif sys.argv[1] == os.environ['A.b'] == 'x \\'$y\\n': library.fall(None, 999)"
    )
    cell = run(script, libraries, backtrace=True, args=["x '$y\n"], env={"A.b": "x '$y\n"})
    assert (cell.outcome, cell.exit_code, cell.signal) == ("segfault", 139, "SIGSEGV")
    assert cell.backtrace.package == "space-fall"
    assert "libc" in cell.backtrace.frames[0]
    assert cell.backtrace.frames[1] == "fall (space/fall.so)"
    assert "repro.py" in cell.stack


def test_a_library_that_only_called_back_into_python_is_not_blamed(run_once, libraries):
    cell = run_once(
        LOAD + "import os; library.call(ctypes.CFUNCTYPE(None)(lambda: os.abort()))",
        libraries,
        backtrace=True,
    )
    assert (cell.outcome, cell.backtrace.package) == ("abort", None)
    assert "call (space/fall.so)" in cell.backtrace.frames


@pytest.mark.parametrize("method", ["fork", pytest.param("spawn", marks=pytest.mark.slow)])
def test_a_workers_crash_is_traced(run_once, libraries, method):
    script = f"""
        {LOAD}
        import multiprocessing, subprocess
        from concurrent.futures import ProcessPoolExecutor
        def work():
            library.fall(None, 999)
        if __name__ == "__main__":
            subprocess.run(["true"])
            ProcessPoolExecutor(2, multiprocessing.get_context("{method}")).submit(work).result()
    """
    cell = run_once(script, libraries, backtrace=True)
    assert (cell.outcome, cell.error) == ("fail", "BrokenProcessPool")
    assert cell.backtrace.package == "space-fall", cell.notes


def test_a_crash_that_hides_from_gdb_keeps_its_verdict(run_once):
    cell = run_once(f"if 'TracerPid:\\t0' in open('/proc/self/status').read(): {CRASH}", backtrace=True)
    assert (cell.outcome, cell.backtrace) == ("segfault", None)
    assert cell.notes == ("There is no native stack: it did not crash when it ran again under gdb.",)


def test_a_signal_that_the_script_handles_is_not_the_crash(run_once):
    script = """
        import os, signal
        signal.signal(signal.SIGSEGV, lambda *_: None)
        os.kill(os.getpid(), signal.SIGSEGV)
        os.abort()
    """
    assert any("abort" in frame for frame in run_once(script, backtrace=True).backtrace.frames[:5])


def test_an_exception_is_not_run_again(run_once):
    stages = []
    cell = run_once("1 / 0", backtrace=True, watch=lambda progress: stages.append(progress.stage))
    assert (cell.outcome, cell.backtrace, cell.notes) == ("fail", None, ())
    assert "tracing" not in stages
