"""Judges a night of 500 cells against a year of history, and times `history` and `show` on that history.

Two weeks of made-up results are recorded as a night records them, and then copied to fill the year. Each cell has 40
packages. A fifth of the cells fail all year, which makes the longest streaks, and a tenth fail one night in seven.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from reprorun.history import History
from reprorun.history.ledger import CellKey, Ledger
from reprorun.home import Home
from reprorun.model.cell import Cell, Options
from reprorun.model.lock import Interpreter, Lock, Package, Platform, Prefix
from reprorun.model.night import Night
from reprorun.model.report import Repro
from reprorun.model.result import CellResult
from reprorun.model.task import Finished, Task
from reprorun.nightly.cells import SuiteCell, Watched
from reprorun.nightly.night import NightRun

REPROS, PYTHONS, NIGHTS, RECORDED, ROUNDS = 100, ("3.9", "3.10", "3.11", "3.12", "3.13"), 365, 14, 5
FIRST_NIGHT = datetime(2024, 1, 1, 3, tzinfo=UTC)
COMMANDS = {
    "history": ("history",),
    "history of one cell, a year": ("history", "last", "1", "--limit", "365"),
    "show": ("show",),
    "show as HTML": ("show", "--format", "html"),
}


class _MadeUp:
    """An executor that runs nothing."""

    def __init__(self, cells: Sequence[SuiteCell], night: int) -> None:
        self._finished = {cell.task.number: _finish(cell.task, night) for cell in cells}

    def run(self, tasks: Sequence[Task], watch: object = None) -> Iterator[Finished]:
        yield from (self._finished[task.number] for task in tasks)


def _finish(task: Task, night: int) -> Finished:
    versions = {f"lib{n}": f"1.{night if n == 0 else task.number}" for n in range(40)}
    packages = tuple(
        Package(name, version, f"{name}-{version}.whl", f"https://example.org/{name}-{version}.whl", "0" * 64)
        for name, version in versions.items()
    )
    lock = Lock(Interpreter(f"{task.cell.python}.1", "cpython", "cp3", Prefix("python", ())), packages)
    fails = task.number % 5 == 0 or (task.number % 10 == 1 and night % 7 == task.number % 7)
    result = CellResult(
        task.number,
        str(lock.interpreter),
        "fail" if fails else "pass",
        signature=f"KeyError: {task.number}" if fails else None,
        stdout="a line of output\n" * 10,
        platform=Platform("x86_64", "glibc 2.36"),
        packages=versions,
    )
    return Finished(task, result, lock)


def _cells() -> list[SuiteCell]:
    cells: list[SuiteCell] = []
    for name in (f"repro-{number}" for number in range(REPROS)):
        watched = Watched(name, Repro(name, {"a.py": name.encode()}, ("python", "a.py")))
        for python in PYTHONS:
            task = Task(len(cells) + 1, watched.repro, Cell(python), Options())
            cells.append(SuiteCell(watched, CellKey(name, python, {}), task))
    return cells


def _judge_night(home: Home, number: int) -> tuple[Night, float]:
    """The time covers opening the history, classifying every cell, and recording the night."""
    cells, day = _cells(), FIRST_NIGHT + timedelta(number)
    executor, started = _MadeUp(cells, number), time.perf_counter()
    with History(home.history) as history:
        blank = Night(History.new_id(day), "bwrap", day, "suite", (), planned=len(cells))
        run = NightRun(cells, executor, Ledger(history, 1, blank, time.time()), lambda _: None)
        run.run_cells()
        run.conclude()
    return run.night, time.perf_counter() - started


def _fill_the_year(home: Home) -> None:
    copies = (
        "runs SELECT :new, :id, kind, :day, name, engine, json_set(run, '$.id', :id) FROM runs WHERE serial = :old",
        "nights SELECT :new, suite, engine, replay, :new, :day, ended, night FROM nights WHERE run = :old",
        "cells SELECT :new, number, outcome, repro, needs, options, lock, cell, result FROM cells WHERE run = :old",
        "judgements SELECT :new, number, series, judgement FROM judgements WHERE run = :old",
        "verdicts SELECT series, :new, :new, number, outcome, bucket, error, signature, failure, inputs"
        " FROM verdicts WHERE series IN (SELECT serial FROM series) AND position = :old",
    )
    with History(home.history) as history, history.transaction() as connection:
        for number in range(RECORDED, NIGHTS):
            day = FIRST_NIGHT + timedelta(number)
            values = {
                "new": number + 1,
                "old": 8 + number % 7,
                "id": History.new_id(day),
                "day": str(day.date()),
            }
            for copy in copies:
                connection.execute(f"INSERT INTO {copy}", values)


def _time_command(home: Home, words: Sequence[str]) -> float:
    env, started = os.environ | {"REPRORUN_HOME": str(home.data)}, time.perf_counter()
    subprocess.run([sys.executable, "-m", "reprorun", *words], env=env, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def measure(scratch: Path) -> dict[str, float]:
    """Median seconds."""
    home = Home.locate(scratch / "classifying")
    for number in range(RECORDED):
        _judge_night(home, number)
    _fill_the_year(home)
    nights = [_judge_night(home, NIGHTS + more) for more in range(ROUNDS)]
    assert max(cell.streak for cell in nights[0][0].cells) == NIGHTS + 1
    times = {"classify and record 500 cells": [seconds for _, seconds in nights]}
    times |= {name: [_time_command(home, words) for _ in range(ROUNDS)] for name, words in COMMANDS.items()}
    return {name: statistics.median(seconds) for name, seconds in times.items()}
