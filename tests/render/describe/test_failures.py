from reprorun.render import render_run
from tests.render.samples import STACK, cell, run


def thread(number, function, kind="Thread"):
    return f'{kind} 0x{number:016x} (most recent call first):\n  File "/work/repro.py", line 1 in {function}'


def shown(*threads):
    return render_run(run(cell(outcome="timeout", stack="\n\n".join(threads))), "table")


def test_threads_that_stand_together_show_once():
    text = shown(*(thread(number, "idle") for number in range(30)), thread(99, "main", "Current thread"))
    assert text.count("in idle") == 1
    assert "[and 29 more like it]" in text


def test_the_main_thread_shows_among_many():
    text = shown(
        *(thread(number, f"f{number}") for number in range(30)), thread(99, "main", "Current thread")
    )
    assert "in main" in text
    assert "[22 threads not shown]" in text


def test_a_childs_crash_comes_before_the_wait_for_it():
    text = shown(thread(1, "wait", "Current thread"), f"A child process crashed:\n{STACK}")
    assert text.index("in resample") < text.index("in wait")
