"""The history file's format, and opening it."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from reprorun.errors import SetupError

# Each step brings the file from one format to the next. A released step never changes.
_MIGRATIONS = (
    (
        # zlib-compressed JSON under its own digest: the scripts, freezes and locks that many cells share.
        "CREATE TABLE blobs (digest TEXT PRIMARY KEY, data BLOB NOT NULL)",
        """CREATE TABLE runs (
            serial INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, started TEXT NOT NULL,
            name TEXT NOT NULL, engine TEXT NOT NULL, run TEXT NOT NULL)""",
        """CREATE TABLE cells (
            run INTEGER NOT NULL REFERENCES runs, number INTEGER NOT NULL, outcome TEXT NOT NULL,
            repro TEXT NOT NULL, needs TEXT NOT NULL, options TEXT NOT NULL, lock TEXT,
            cell TEXT NOT NULL, result BLOB NOT NULL, PRIMARY KEY (run, number))""",
        """CREATE TABLE suites (
            serial INTEGER PRIMARY KEY, path TEXT NOT NULL, origin TEXT, marks TEXT NOT NULL, engine TEXT)""",
        # A series is one cell of a suite, followed over time. A position is a night's place in that time.
        """CREATE TABLE series (
            serial INTEGER PRIMARY KEY, repro TEXT NOT NULL, python TEXT NOT NULL,
            suite INTEGER NOT NULL REFERENCES suites, engine TEXT NOT NULL, replay INTEGER NOT NULL,
            setting TEXT NOT NULL, platform TEXT NOT NULL,
            UNIQUE (repro, python, suite, engine, replay, setting, platform))""",
        """CREATE TABLE nights (
            run INTEGER PRIMARY KEY REFERENCES runs, suite INTEGER NOT NULL REFERENCES suites,
            engine TEXT NOT NULL, replay INTEGER NOT NULL, position INTEGER NOT NULL, day TEXT NOT NULL,
            ended REAL, night TEXT NOT NULL)""",
        # What a night's report said of a cell, which never changes afterwards.
        """CREATE TABLE judgements (
            run INTEGER NOT NULL REFERENCES runs, number INTEGER NOT NULL, series INTEGER REFERENCES series,
            judgement TEXT NOT NULL, PRIMARY KEY (run, number))""",
        # What later nights compare with. A night that is run again replaces its own.
        """CREATE TABLE verdicts (
            series INTEGER NOT NULL REFERENCES series, position INTEGER NOT NULL,
            run INTEGER NOT NULL REFERENCES runs, number INTEGER NOT NULL, outcome TEXT NOT NULL, bucket TEXT,
            error TEXT, signature TEXT, failure TEXT, inputs TEXT NOT NULL,
            PRIMARY KEY (series, position)) WITHOUT ROWID""",
        # The runs of searches that have not finished, from which they resume.
        """CREATE TABLE probes (
            search TEXT NOT NULL, setup TEXT NOT NULL, recorded REAL NOT NULL, result BLOB NOT NULL)""",
    ),
)
FORMAT_VERSION = len(_MIGRATIONS)
_BUSY_SECONDS = 60


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        fix = (
            "free some disk space"
            if "full" in str(error) or "I/O" in str(error)
            else "move it aside to start anew"
        )
        raise SetupError(f"the history in {path} cannot be used ({error}); {fix}") from None


def connect(path: Path) -> sqlite3.Connection:
    with explained(path):
        connection = sqlite3.connect(
            path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA synchronous = NORMAL")
        if _version(connection) != FORMAT_VERSION:
            _migrate(connection, path)
        return connection


def _version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    return version


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    from filelock import FileLock

    # SQLite does not wait its turn when two runners switch a new file to WAL at once.
    with FileLock(f"{path}.lock"):
        version = _version(connection)
        if version > FORMAT_VERSION:
            connection.close()
            raise SetupError(f"the history in {path} has format {version}, from a newer reprorun; upgrade")
        connection.execute("PRAGMA journal_mode = WAL")
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            for statement in (statement for step in _MIGRATIONS[version:] for statement in step):
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
