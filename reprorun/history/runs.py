"""Records runs cell by cell, so that an interrupted one keeps what it finished, and reads them back."""

import contextlib
import functools
import hashlib
import os
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from reprorun.errors import InputError
from reprorun.history.database import connect, explained
from reprorun.model.cell import Cell, Needs, Options
from reprorun.model.lock import Lock
from reprorun.model.report import Repro
from reprorun.model.result import CellResult, Run, RunSummary
from reprorun.model.task import Finished

T = TypeVar("T")


@dataclass(frozen=True)
class Recipe:
    """All that it takes to run a recorded cell again."""

    repro: Repro
    cell: Cell
    options: Options
    lock: Lock | None  # None when it could not be planned


class History:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._connection = connect(path)
        self._using = threading.RLock()
        self._digests: dict[int, tuple[object, str]] = {}
        self.blob = functools.lru_cache(64)(self._blob)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._using:
            self._connection.close()

    @staticmethod
    def new_id(started: datetime) -> str:
        return f"{started:%Y%m%d-%H%M%S}-{os.urandom(2).hex()}"

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._using, explained(self._path):
            try:
                with self._connection:
                    self._connection.execute("BEGIN IMMEDIATE")
                    yield self._connection
            except BaseException:
                self._digests.clear()  # their blobs were rolled back
                raise

    def query(self, statement: str, *parameters: object) -> list[Any]:
        with self._using, explained(self._path):
            return self._connection.execute(statement, parameters).fetchall()

    def begin(self, run: Run) -> None:
        with self.transaction() as connection:
            connection.execute(
                "INSERT INTO runs (id, kind, started, name, engine, run) VALUES (?, ?, ?, ?, ?, ?)",
                (
                    run.id,
                    run.kind,
                    run.started.isoformat(),
                    run.name,
                    run.engine,
                    _json(replace(run, cells=())),
                ),
            )

    def record(self, run_id: str, finished: Finished) -> None:
        task, lock = finished.task, finished.lock
        result = replace(finished.result, packages={}, drift=()) if lock else finished.result
        with self.transaction() as connection:
            shared = [
                value and self.store(value) for value in (task.repro, task.cell.needs, task.options, lock)
            ]
            cell = _json(replace(task.cell, needs=Needs()))
            connection.execute(
                "REPLACE INTO cells VALUES ((SELECT serial FROM runs WHERE id = ?), ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    run_id,
                    result.number,
                    result.outcome,
                    *shared,
                    cell,
                    zlib.compress(msgspec.json.encode(result)),
                ),
            )

    def store(self, value: object) -> str:
        """Keeps a value once, inside a transaction, and returns its digest."""
        if id(value) not in self._digests:
            data = msgspec.json.encode(value)
            digest = hashlib.sha256(data).hexdigest()
            if not self._connection.execute("SELECT 1 FROM blobs WHERE digest = ?", (digest,)).fetchone():
                self._connection.execute("INSERT INTO blobs VALUES (?, ?)", (digest, zlib.compress(data, 1)))
            self._digests[id(value)] = value, digest  # the value is held, so that its id stays its own
        return self._digests[id(value)][1]

    def _blob(self, digest: str, shape: type[T]) -> T:
        return _unpack(self.query("SELECT data FROM blobs WHERE digest = ?", digest)[0][0], shape)

    def _find(self, name: str) -> tuple[int, Run]:
        """`name` is "last", an id, or a unique beginning of one."""
        if name == "last":
            rows = self.query("SELECT serial, run FROM runs ORDER BY serial DESC LIMIT 1")
        else:
            rows = self.query(
                "SELECT serial, run FROM runs WHERE substr(id, 1, ?) = ? LIMIT 2", len(name), name
            )
        if len(rows) != 1:
            problem = (
                "no run is recorded yet"
                if name == "last"
                else f"{'several runs' if rows else 'no run'} match {name!r}"
            )
            raise InputError(f"{problem}; `reprorun history` lists the runs")
        return rows[0][0], msgspec.json.decode(rows[0][1], type=Run)

    def run(self, name: str) -> Run:
        serial, run = self._find(name)
        rows = self.query("SELECT result, lock FROM cells WHERE run = ? ORDER BY number", serial)
        return replace(run, cells=tuple(self.result(*row) for row in rows))

    def result(self, packed: bytes, lock_digest: str | None) -> CellResult:
        result = _unpack(packed, CellResult)
        if lock_digest is None:
            return result
        lock = self.blob(lock_digest, Lock)
        return replace(result, packages=lock.versions, drift=lock.drift)

    def recipe(self, name: str, number: int) -> Recipe:
        serial, run = self._find(name)
        columns = "repro, needs, options, lock, cell"
        rows = self.query(
            f"SELECT {columns} FROM cells WHERE run = ? AND number = ?", serial, min(number, 1 << 62)
        )
        if not rows:
            raise InputError(f"run {run.id} has no cell {number}; `reprorun show {run.id}` lists its cells")
        repro, needs, options, lock, cell = rows[0]
        return Recipe(
            self.blob(repro, Repro),
            replace(msgspec.json.decode(cell, type=Cell), needs=self.blob(needs, Needs)),
            self.blob(options, Options),
            lock and self.blob(lock, Lock),
        )

    def summaries(self, limit: int) -> list[RunSummary]:
        """Newest first."""
        rows = self.query(
            "SELECT serial, id, kind, started, name, engine FROM runs ORDER BY serial DESC LIMIT ?", limit
        )
        count = "SELECT outcome, count(*) FROM cells WHERE run = ? GROUP BY outcome"
        return [
            RunSummary(
                run_id, kind, datetime.fromisoformat(started), name, engine, dict(self.query(count, serial))
            )
            for serial, run_id, kind, started, name, engine in rows
        ]


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _unpack(data: bytes, shape: type[T]) -> T:
    return msgspec.json.decode(zlib.decompress(data), type=shape)
