"""Every outcome, from real scripts on both engines."""

import pytest

SEGFAULT = "import ctypes\nctypes.string_at(0)\n"
HOG = "blocks = [b'x' * (16 << 20) for _ in range(64)]\nimport time\ntime.sleep(2)\n"


@pytest.mark.parametrize(
    ("script", "outcome", "exit_code", "signal", "error"),
    [
        ("print('fine')", "pass", 0, None, None),
        ("{}['key']", "fail", 1, None, "KeyError"),
        ("def broken(:", "fail", 1, None, "SyntaxError"),
        (SEGFAULT, "segfault", 139, "SIGSEGV", None),
        ("import os\nos.kill(os.getpid(), 11)", "segfault", 139, "SIGSEGV", None),
        ("import sys\nsys.exit(139)", "segfault", 139, None, None),
        ("import os\nos.abort()", "abort", 134, "SIGABRT", None),
        ("import os\nos.kill(os.getpid(), 9)", "signal", 137, "SIGKILL", None),
        ("import signal\nsignal.raise_signal(15)", "signal", 143, "SIGTERM", None),
        ("import os\nos.kill(os.getpid(), 8)", "signal", 136, "SIGFPE", None),
        ("import sys\nsys.exit(137)", "fail", 137, None, None),
    ],
)
def test_outcome(run, script, outcome, exit_code, signal, error):
    cell = run(script)
    assert (cell.outcome, cell.exit_code, cell.signal, cell.error) == (outcome, exit_code, signal, error)


@pytest.mark.parametrize(
    ("command", "exit_code"),
    [("'python child.py; exit $?', shell=True", 139), ("['python', 'child.py']", 245)],
)
def test_a_wrapper_passes_a_segfault_on(run, write, command, exit_code):
    cell = run(
        f"import subprocess, sys\nsys.exit(subprocess.call({command}))", file=write("child.py", SEGFAULT)
    )
    assert (cell.outcome, cell.exit_code, cell.signal) == ("segfault", exit_code, None)
    assert "child.py" in cell.stack


def test_a_crash_keeps_its_output_and_a_folded_stack(run):
    cell = run(
        """
        import ctypes
        def dive(depth):
            return dive(depth - 1) if depth else ctypes.string_at(0)
        print("before", end="")
        dive(50)
        """
    )
    assert cell.stdout == "before"
    assert cell.stack.count("in dive") == 1
    assert "repeated 50 more times" in cell.stack
    assert cell.signature == "segfault (in ctypes:string_at)"


def test_a_hang_is_a_timeout_even_when_it_ignores_sigterm_and_leaves_a_worker(run):
    cell = run(
        """
        import os, signal, time, traceback
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        try:
            1 / 0
        except ZeroDivisionError:
            traceback.print_exc()
        def wait_forever():
            time.sleep(600)
        os.fork()
        wait_forever()
        """,
        timeout=3,
    )
    assert (cell.outcome, cell.exit_code, cell.signal, cell.error) == ("timeout", None, None, None)
    assert cell.stack.count("in wait_forever") == 2


def test_a_daemon_left_behind_does_not_hold_the_verdict_up(run):
    cell = run("import os, time\nif not os.fork():\n    os.setsid()\n    time.sleep(600)", timeout=60)
    assert cell.outcome == "pass"


def test_memory_past_the_limit_is_oom(run):
    cell = run(HOG, memory="200m")
    assert (cell.outcome, cell.exit_code, cell.error) == ("oom", 137, None)


def test_a_worker_killed_for_memory_is_oom_and_not_the_hang_that_follows(run):
    script = f"import multiprocessing\nwith multiprocessing.Pool(1) as pool:\n    pool.apply(exec, [{HOG!r}])"
    assert run(script, memory="200m", timeout=4).outcome == "oom"


def test_reserved_memory_is_not_used_memory(run):
    assert run("import mmap\nmmap.mmap(-1, 4 << 30)", memory="200m").outcome == "pass"


def test_the_stack_is_8_mib_whatever_the_runner_has(run):
    assert (
        run("import resource\nprint(resource.getrlimit(resource.RLIMIT_STACK)[0])").stdout == f"{8 << 20}\n"
    )


def test_expect_and_check_make_a_clean_exit_wrong(run):
    assert run("print('total: nan')", expect="total: nan$").outcome == "wrong"
    right = run("total = 3\nprint('total: 3')", expect="nan", check="total == 3")
    assert (right.outcome, right.reproduced) == ("pass", False)
    wrong = run("import sys\ntotal = 2\nsys.exit(0)", check="total == 3")
    assert (wrong.outcome, wrong.exit_code, wrong.signature) == ("wrong", 0, "wrong: `total == 3` is false")


def test_a_check_that_cannot_be_evaluated_is_no_verdict(run_once):
    assert "NameError" in run_once("total = 3", check="totl == 3").reason
    assert run_once("import os\nos._exit(0)", check="True").outcome == "setup-error"


def test_a_check_sees_what_exit_handlers_would_remove(run_once):
    script = "import os, tempfile\nfolder = tempfile.TemporaryDirectory()"
    assert run_once(script, check="os.path.isdir(folder.name)").outcome == "pass"


def test_repeats_that_disagree_are_flaky(run_once):
    # 2 ** -23 is the chance that they all agree.
    cell = run_once("import os\nassert os.urandom(1)[0] % 2", repeat=24)
    assert (cell.outcome, cell.error, set(cell.repeats)) == ("flaky", "AssertionError", {"pass", "fail"})


def test_the_uncaught_exception_is_the_error_whatever_is_printed_after_it(run_once):
    cell = run_once(
        """
        import atexit
        atexit.register(lambda: 1 / 0)
        try:
            {}["key"]
        except KeyError as error:
            raise ValueError("first line\\nKeyError: second line") from error
        """
    )
    assert cell.signature == "ValueError: first line (in repro:<module>)"
    assert "KeyError: 'key'" in cell.stack


def test_signatures_leave_out_what_differs_between_runs_and_pythons(run_once):
    script = (
        "import os, tempfile\nraise OSError(f'{object()} pid {os.getpid()} in {tempfile.mkdtemp()}, line 7')"
    )
    cells = run_once(script, py="3.8,3.12")
    assert {cell.signature for cell in cells} == {
        "OSError: <object object at <address>> pid <n> in <path>, line <n> (in repro:<module>)"
    }


def test_two_bare_asserts_are_two_failures(run_once):
    first, second = run_once("import os\nassert os.environ['A'] == '2'\nassert False", env=["A=1", "A=2"])
    assert first.signature != second.signature


def test_a_bare_exit_code_has_no_signature(run_once):
    assert run_once("import sys, warnings\nwarnings.warn('aside')\nsys.exit(3)").signature is None
    assert run_once("import sys\nsys.exit('no such column')").signature == "exit 1: no such column"


def test_a_pass_keeps_its_distinct_warnings(run_once):
    cell = run_once("import warnings\nfor text in 'aba':\n    warnings.warn(text, FutureWarning, 2)")
    assert (cell.outcome, cell.warnings) == ("pass", ("FutureWarning: a", "FutureWarning: b"))


def test_capped_output_still_yields_its_warnings_and_the_expected_text(run):
    cell = run(
        """
        import sys, warnings
        noise = ("x" * 999 + "\\n") * 3000
        sys.stderr.write("head\\n" + noise)
        warnings.warn("buried")
        sys.stderr.write(noise + "tail")
        """,
        expect="buried",
    )
    assert (cell.outcome, cell.warnings) == ("wrong", ("UserWarning: buried",))
    assert cell.stderr.startswith("head")
    assert cell.stderr.endswith("tail")
    assert len(cell.stderr) < 150_000


def test_a_pytest_file_runs_under_pytest(run):
    cell = run("def test_passes():\n    pass\n\ndef test_lookup():\n    {}['key']\n")
    assert (cell.outcome, cell.signature) == ("fail", "KeyError: 'key' (in repro:test_lookup)")


@pytest.mark.parametrize("python", ["3.6", "3.14t", "3.15", "pypy3.9"])
def test_the_probe_works_on_every_kind_of_python(run_once, python):
    cell = run_once("import json\nvalue = json.loads('1')\nraise KeyError('k')", py=python, repeat=2)
    assert cell.signature == "KeyError: 'k' (in repro:<module>)"
    assert cell.python.startswith(python.rstrip("t") + ".")
    assert cell.python.endswith("t") == python.endswith("t")


def test_pytest_sees_nothing_of_the_probe_and_check_and_expect_work(run_once):
    script = "total = 3\ndef test_prints():\n    print('BUG here')\n"
    cell = run_once(script, args=["-W", "error"], check="total == 3")
    assert (cell.outcome, cell.warnings) == ("pass", ())
    assert run_once(script, expect="BUG").outcome == "wrong"


def test_a_printed_traceback_is_the_failure_only_when_nothing_follows(run_once):
    handled = "import sys, traceback\ntry:\n    int('x')\nexcept ValueError:\n    traceback.print_exc()\n"
    assert run_once(handled + "sys.exit(1)").error == "ValueError"
    assert run_once(handled + "sys.exit('3 != 4')").signature == "exit 1: 3 != 4"
    child = "[sys.executable, '-c', 'raise OSError(\"two\\\\nlines\")']"
    assert run_once(f"import subprocess, sys\nsys.exit(subprocess.call({child}))").error == "OSError"
    case = (
        "import unittest\nclass Case(unittest.TestCase):\n    def test(self):\n        [][0]\nunittest.main()"
    )
    assert run_once(case).error == "IndexError"


def test_a_dead_thread_and_a_warning_of_any_name_are_shown(run_once):
    cell = run_once(
        """
        import threading, warnings
        class Odd(UserWarning):
            pass
        warnings.warn("custom", Odd)
        threading.Thread(target=int, args=["x"]).start()
        """
    )
    assert (cell.outcome, cell.warnings) == ("pass", ("Odd: custom",))
    assert cell.notes[0].startswith("A thread died of ValueError")
