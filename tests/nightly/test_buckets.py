"""Buckets over many nights, on a real history. The results are made up, so that any sequence can be had."""

import time
from dataclasses import replace
from datetime import UTC, date, datetime

import pytest

from reprorun.history import History
from reprorun.history.ledger import CellKey, Ledger
from reprorun.model.cell import Cell, Options
from reprorun.model.lock import Interpreter, Lock, Package, Platform, Prefix
from reprorun.model.night import Night
from reprorun.model.report import Repro
from reprorun.model.result import CellResult
from reprorun.model.task import Finished, Task
from reprorun.nightly.cells import SuiteCell, Watched
from reprorun.nightly.night import NightRun

REPRO = Repro("a.py", {"a.py": b""}, ("python", "a.py"))
LINUX = Platform("x86_64", "glibc 2.36")
OUTCOMES = {".": "pass", "?": "setup-error", "t": "timeout"}  # any other letter is a failure's signature


class Scripted:
    """An executor whose runs end as the letters say. The last one repeats."""

    def __init__(self, letters, version, platform):
        self.letters, self.runs, self.platform = letters, [], platform
        interpreter = Interpreter("3.12.1", "cpython", "cp312", Prefix("python", ()))
        self.lock = Lock(interpreter, (Package("lib", version, f"lib-{version}.whl", ""),))

    def run(self, tasks, watch=None):
        for task in tasks:
            letter = self.letters[min(len(self.runs), len(self.letters) - 1)]
            self.runs.append(task)
            if letter == "!":
                raise KeyboardInterrupt
            result = CellResult(1, "3.12.1", OUTCOMES.get(letter, "fail"), platform=self.platform)
            yield Finished(task, replace(result, signature=letter) if result.failed else result, self.lock)


@pytest.fixture
def night(tmp_path):
    with History(tmp_path / "history") as history:

        def run(
            letters, version=None, *, day=None, engine="bwrap", platform=LINUX, key=None, since=None, **entry
        ):
            started = datetime.now(UTC)
            run.count += 1
            blank = Night(f"night-{run.count}", engine, started, "suite", (), day and date(2022, 1, day))
            run.executor = Scripted(letters, version or str(run.count), platform)
            task = Task(1, REPRO, Cell("3.12"), Options())
            cell = SuiteCell(Watched("a", REPRO, **entry), key or CellKey("a", "3.12", {}), task)
            tonight = NightRun([cell], run.executor, Ledger(history, 1, blank, since or time.time()), print)
            tonight.run_cells()
            tonight.rerun_new_failures()
            tonight.conclude()
            return tonight.night.cells[0]

        run.count = 0
        yield run


def told(cell):
    return f"{cell.bucket or '-'}{cell.streak or ''}"


@pytest.mark.parametrize(
    ("nights", "expected"),
    [
        (". a a a . .", "- FAILED1 BROKEN_TRUNK2 BROKEN_TRUNK3 FIXED -"),
        ("a b b a", "FAILED1 FAILED1 BROKEN_TRUNK2 FAILED1"),
        (". t t", "- FAILED1 BROKEN_TRUNK2"),
        ("a a . a a", "FAILED1 BROKEN_TRUNK2 FIXED FAILED1 BROKEN_TRUNK2"),
        (". ? . a ? ? a ? .", "- - - FAILED1 - - BROKEN_TRUNK2 - FIXED"),
        ("a ? ? ? ? ? ? ? ? a", "FAILED1 - - - - - - - - BROKEN_TRUNK2"),
        (". aaaaaa. . a. a", "- FLAKY - FLAKY FAILED1"),
        (". aaaaaaa.", "- FAILED1"),
        (". a?", "- FAILED1"),
        (". abc def ghi", "- FAILED1 BROKEN_TRUNK2 BROKEN_TRUNK3"),
    ],
)
def test_buckets_and_streaks_as_the_lock_moves(night, nights, expected):
    cells = [night(letters) for letters in nights.split()]
    assert " ".join(map(told, cells)) == expected
    assert all(bool(cell.bucket_reason) == bool(cell.bucket) for cell in cells)


@pytest.mark.parametrize(
    ("nights", "expected"),
    [
        ("a . a", "FAILED1 FLAKY FLAKY"),
        (". a", "- FAILED1"),
        ("a. b", "FLAKY FAILED1"),
        ("a. a a a a a a a a a", "FLAKY " * 8 + "FAILED1 BROKEN_TRUNK2"),
    ],
)
def test_under_one_lock(night, nights, expected):
    assert " ".join(told(night(letters, "1")) for letters in nights.split()) == expected


@pytest.mark.parametrize(("letters", "runs"), [(".", 1), ("a", 7), ("aa.", 3), ("a?", 2)])
def test_reruns_keep_the_lock_and_stop_when_they_can(night, letters, runs):
    night(letters)
    first, *reruns = night.executor.runs
    assert (first.lock, [task.lock for task in reruns]) == (None, [night.executor.lock] * (runs - 1))


def test_a_failure_that_is_no_news_is_not_rerun(night):
    night("a")
    night("a")
    assert len(night.executor.runs) == 1


def test_an_unstable_repro_never_fails_the_night(night):
    cells = [night(letters, unstable="it races") for letters in ".ab.."]
    assert [cell.bucket for cell in cells] == [None, "UNSTABLE", "UNSTABLE", "UNSTABLE", None]
    assert "it races" in cells[1].bucket_reason


@pytest.mark.parametrize(
    ("known", "nights", "expected"),
    [
        ({"": ["a"]}, "aa.a", "BROKEN_TRUNK1 BROKEN_TRUNK2 FIXED FAILED1"),
        ({"": ["a"]}, "b", "FAILED1"),
        ({"": True}, "?b", "- BROKEN_TRUNK1"),
        ({"3.12": ["a"]}, "..", "FIXED -"),
        ({"3.11": ["a"], "3.12, A=1": ["a"]}, "a", "FAILED1"),
    ],
)
def test_a_known_bug_is_quiet_until_it_is_fixed(night, known, nights, expected):
    assert " ".join(told(night(letter, known=known)) for letter in nights) == expected


def test_the_last_good_night_and_the_strip(night):
    *_, cell = (night(letters) for letters in (".", ".", "?", "a.", "a"))
    assert cell.strip == "..?~"
    assert [(change.good, change.bad) for change in cell.changes] == [("2", "5")]


def test_replays_go_by_their_day_and_apart_from_real_nights(night):
    night("a")
    order = [(3, "a"), (1, "."), (2, "a"), (2, "a"), (4, "a")]
    cells = [night(letter, day=day) for day, letter in order]
    assert list(map(told, cells)) == ["FAILED1", "-", "FAILED1", "FAILED1", "BROKEN_TRUNK3"]
    assert (cells[2].last_good, cells[-1].strip) == (date(2022, 1, 1), ".xx")
    night("?", day=4)
    assert [told(night("a", day=5)), told(night("a"))] == ["BROKEN_TRUNK4", "BROKEN_TRUNK2"]


def test_each_engine_and_platform_has_its_own_history(night):
    night("a")
    assert night("a", engine="docker").bucket == "FAILED"
    assert night("a", platform=replace(LINUX, architecture="aarch64")).bucket == "FAILED"
    assert told(night("a", platform=replace(LINUX, cpu_features=("avx2",)))) == "BROKEN_TRUNK2"


def test_a_cell_keeps_its_history_when_its_axes_are_edited(night):
    def streak(setting, *varying):
        return night("a", key=CellKey("a", "3.12", setting, varying)).streak

    assert [streak({"lib": "1"}), streak({"lib": "2"})] == [1, 2]
    assert [streak({"lib": "2", "A": "1"}, "A"), streak({"lib": "2", "A": None}, "A")] == [1, 3]


def test_runs_that_overlap_are_one_night(night):
    since = time.time()
    cells = [night("a"), night("a", since=since), night("a", since=since), night("a")]
    assert list(map(told, cells)) == ["FAILED1", "BROKEN_TRUNK1", "BROKEN_TRUNK1", "BROKEN_TRUNK2"]


def test_a_new_failure_in_an_interrupted_night_is_still_news_the_next_night(night):
    night(".")
    with pytest.raises(KeyboardInterrupt):
        night("aa!")
    assert told(night("a")) == "FAILED1"
