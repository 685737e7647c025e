"""What a cell shows of a child's crash, a hang, and its figures."""

import base64

import pytest

WORK = """
import ctypes, multiprocessing, threading, time
from concurrent.futures import ProcessPoolExecutor
def fall(): ctypes.string_at(0)
def dawdle(): time.sleep(600)
def linger(ready): ready.set(), time.sleep(600)
if __name__ == "__main__":
"""


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_broken_pool_shows_its_workers_stack(run_once, method):
    cell = run_once(
        f"{WORK} ProcessPoolExecutor(1, multiprocessing.get_context({method!r})).submit(fall).result()"
    )
    assert (cell.outcome, cell.error) == ("fail", "BrokenProcessPool")
    assert "in fall" in cell.stack.partition("A child process crashed:")[2]
    assert "A child process crashed: Segmentation fault." in cell.notes


def test_a_pool_that_hangs_on_its_dead_worker(run_once):
    cell = run_once(f"{WORK} multiprocessing.get_context('fork').Pool(1).apply(fall)", timeout=3)
    waiting, _, crash = cell.stack.partition("A child process crashed:")
    assert cell.outcome == "timeout"
    assert ("in apply" in waiting, "in fall" in crash) == (True, True)


def test_a_crash_that_the_parent_ignores_is_in_the_table(cli, write, any_engine):
    script = write("repro.py", f"{WORK} p = multiprocessing.Process(target=fall); p.start(); p.join()")
    done = cli("matrix", script, "--py", "3.12", "--engine", any_engine)
    assert done.returncode == 0
    assert "A child process crashed" in done.stdout
    assert "in fall" in done.stdout


def test_a_hang_shows_each_thread_and_child(cli, write, engine):
    start = "e = multiprocessing.Event(); multiprocessing.Process(target=linger, args=[e]).start(); e.wait()"
    script = write(
        "repro.py", f"{WORK} {start}; threading.Thread(target=dawdle).start(); threading.Event().wait()"
    )
    done = cli("matrix", script, "--py", "3.12", "--engine", engine, "--timeout", 3, "--format", "markdown")
    own, _, child = done.stdout.partition("Child process:")
    assert ("in dawdle" in own, "in <module>" in own, "in linger" in child) == (True, True, True), done.stdout


@pytest.mark.slow
def test_open_figures_are_in_the_html_page(cli, write, any_engine, tmp_path):
    script = write("repro.py", "import matplotlib.pyplot as plt\nplt.plot([1, 3, 2])\nplt.show()\n1 / 0")
    done = cli("matrix", script, "--py", "3.12", "--engine", any_engine, "--keep", "out", "--format", "html")
    picture = (tmp_path / "out/1/figure-1.png").read_bytes()
    assert picture.startswith(b"\x89PNG")
    assert base64.b64encode(picture).decode() in done.stdout
