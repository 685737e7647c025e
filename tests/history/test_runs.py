import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from reprorun.errors import InputError, SetupError
from reprorun.history import FORMAT_VERSION, History
from reprorun.model.cell import Cell, Needs, Options
from reprorun.model.lock import Drift, Interpreter, Lock, Package, Prefix
from reprorun.model.report import Entry, Freeze, Repro
from reprorun.model.result import CellResult, Run
from reprorun.model.task import Finished, Task

LOCK = Lock(
    Interpreter("3.12.1", "cpython", "cp312", Prefix("python", ())),
    (Package("lib", "1.0", "lib-1.0-py3-none-any.whl", "https://example.org/lib.whl"),),
    (Drift("lib", "2.0", "1.0", "moved", "why"),),
)
TASK = Task(
    1,
    Repro("repro.py", {"repro.py": b"\xff raw"}, ("python", "repro.py")),
    Cell("3.12", Needs(Freeze((Entry("lib", "2.0"),), "pins.txt")), {"A": "1"}),
    Options(timeout=5),
)
RESULT = CellResult(
    1, "3.12.1", "fail", stdout="'; DROP TABLE runs; \0", packages=LOCK.versions, drift=LOCK.drift
)


def record(path, run_id):
    run = Run(run_id, "bwrap", datetime(2025, 1, 1, tzinfo=UTC), "repro.py", (RESULT,), planned=1)
    with History(path) as history:
        history.begin(run)
        history.record(run_id, Finished(TASK, RESULT, LOCK))
    return run


def test_a_run_comes_back_whole_by_its_id_a_beginning_or_as_last(tmp_path):
    path = tmp_path / "history"
    first, second = record(path, "20250101-aa"), record(path, "20250102-bb")
    with History(path) as history:
        assert [history.run(name) for name in ("20250101-aa", "20250101", "last")] == [first, first, second]
        recipe = history.recipe("last", 1)
        assert replace(TASK, repro=recipe.repro, cell=recipe.cell, options=recipe.options) == TASK
        assert recipe.lock == LOCK
        assert history.query("SELECT count(*) FROM blobs") == [(4,)]
        for name, message in (("2025", "several runs"), ("%", "no run")):
            with pytest.raises(InputError, match=message):
                history.run(name)


def test_runners_may_create_and_write_it_at_once(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: record(tmp_path / "history", f"run-{number}"), range(32)))
    with History(tmp_path / "history") as history:
        assert [summary.outcomes for summary in history.summaries(99)] == [{"fail": 1}] * 32


def test_a_newer_or_damaged_file_is_refused_and_left_alone(tmp_path):
    newer, damaged = tmp_path / "newer", tmp_path / "damaged"
    connection = sqlite3.connect(newer)
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    connection.close()
    damaged.write_bytes(b"not a database" * 100)
    for path, message in ((newer, "newer reprorun"), (damaged, "move it aside")):
        before = path.read_bytes()
        with pytest.raises(SetupError, match=message):
            History(path)
        assert path.read_bytes() == before
