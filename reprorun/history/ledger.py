"""One night's dealings with history: what came before each cell, and tonight's entries."""

import json
import time
from dataclasses import dataclass, replace
from datetime import date

import msgspec

from reprorun.history.nights import judgement_text, read_judgement
from reprorun.history.runs import History, Recipe
from reprorun.model.bisection import Culprit
from reprorun.model.lock import Platform
from reprorun.model.night import Bucket, Night, NightCell, mark
from reprorun.model.result import Outcome, Run
from reprorun.model.task import Finished

STRIP_NIGHTS = 90
FLAKE_NIGHTS = 7
_ERROR = "outcome = 'setup-error'"


@dataclass(frozen=True)
class CellKey:
    """What makes a cell the same cell on another night. Its script, options and pins may all change."""

    repro: str
    python: str  # the request
    setting: dict[str, str | None]  # its other axes
    varying: tuple[str, ...] = ()  # those that tell it from its repro's other cells


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    bucket: Bucket | None
    error: str | None
    signature: str | None
    failure: str | None  # the same all through a streak; None for a pass or a flake
    inputs: str  # a digest of the script, options and lock


@dataclass(frozen=True)
class Past:
    previous: Verdict | None = None  # never a setup error
    streak: int = 0  # earlier nights in a row with the previous verdict's failure
    culprits: tuple[Culprit, ...] = ()  # of that failure
    flakes: tuple[tuple[str, str | None], ...] = ()  # the inputs and signature of each recent flake
    strip: str = ""


class Ledger:
    """Only one may be open on a history at a time. `requested` is when the night began to wait for that."""

    def __init__(self, history: History, suite: int, night: Night, requested: float) -> None:
        self._history, self._id = history, night.id
        self._line = suite, night.engine, night.as_of is not None
        last, ended = history.query(
            "SELECT max(position), max(ended) FROM nights WHERE suite = ? AND engine = ? AND replay = ?",
            *self._line,
        )[0]
        # Runs that overlap are one night. The later one does see the other's verdicts, so news is told once.
        self.overlaps = night.as_of is None and requested <= (ended or 0) <= time.time()
        self._position = night.as_of.toordinal() if night.as_of else (last or 0) + (not self.overlaps)
        self._seen = self._position - (not self.overlaps)
        self._earlier: list[tuple[int, str]] = history.query(
            "SELECT position, min(day) FROM nights WHERE suite = ? AND engine = ? AND replay = ? AND position < ?"
            " GROUP BY position ORDER BY position DESC LIMIT ?",
            *(*self._line, self._position, STRIP_NIGHTS),
        )[::-1]
        self.night = replace(night, past=tuple(date.fromisoformat(day) for _, day in self._earlier))
        self._run: int | None = None

    def series(self, key: CellKey, platform: Platform | None) -> int | None:
        """A cell that never reached a machine has no platform, and goes with the series it had last."""
        # Not the CPU's features, which differ between the machines of one CI service.
        where = platform and f"{platform.architecture}, {platform.libc}"
        group = key.repro, key.python, *self._line
        setting = json.dumps(key.setting, sort_keys=True)
        select = (
            "SELECT serial, setting FROM series WHERE repro = ? AND python = ? AND suite = ? AND engine = ?"
            " AND replay = ? AND platform = coalesce(?, platform) {}"
            " ORDER BY (SELECT max(position) FROM verdicts WHERE series = serial) DESC"
        )
        for serial, _ in self._history.query(select.format("AND setting = ?"), *group, where, setting):
            return int(serial)
        if where is None:
            return None
        with self._history.transaction() as connection:
            for serial, text in connection.execute(select.format(""), (*group, where)).fetchall():
                before = json.loads(text)
                if all(before.get(axis) == key.setting[axis] for axis in key.varying):
                    connection.execute("UPDATE series SET setting = ? WHERE serial = ?", (setting, serial))
                    return int(serial)
            row = (*group, setting, where)
            return connection.execute("INSERT INTO series VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid

    def past(self, series: int | None) -> Past:
        rows = self._history.query(
            "SELECT run, number, outcome, bucket, error, signature, failure, inputs FROM verdicts"
            f" WHERE series = ? AND position <= ? AND NOT {_ERROR} ORDER BY position DESC LIMIT ?",
            *(series, self._seen, FLAKE_NIGHTS),
        )
        if not rows:
            return Past(strip=self._strip(series))
        recent = [Verdict(*row[2:]) for row in rows]
        failure = recent[0].failure
        return Past(
            recent[0],
            self._streak(series, failure) if failure else 0,
            read_judgement(self._history, *rows[0][:2]).culprits if failure else (),
            tuple(
                (each.inputs, each.signature)
                for each in recent
                if each.bucket == "FLAKY" and each.outcome in ("flaky", "pass")
            ),
            self._strip(series),
        )

    def _streak(self, series: int | None, failure: str) -> int:
        earlier = f"FROM verdicts WHERE series = ?1 AND position < ?2 AND NOT {_ERROR}"
        edge = f"SELECT position {earlier} AND failure IS NOT ?3 ORDER BY position DESC LIMIT 1"
        count = f"SELECT count(*) {earlier} AND position > coalesce(({edge}), 0)"
        return int(self._history.query(count, series, self._position, failure)[0][0])

    def _strip(self, series: int | None) -> str:
        outcomes = dict(
            self._history.query(
                "SELECT position, iif(bucket = 'FLAKY', 'flaky', outcome) FROM verdicts"
                " WHERE series = ? AND position >= ? AND position < ?",
                *(series, self._earlier[0][0] if self._earlier else 0, self._position),
            )
        )
        return "".join([mark(outcomes.get(position)) for position, _ in self._earlier])

    def last_good(self, series: int | None) -> tuple[date, Recipe] | None:
        rows = self._history.query(
            "SELECT day, id, number FROM verdicts JOIN nights USING (run) JOIN runs ON serial = verdicts.run"
            " WHERE series = ? AND verdicts.position <= ? AND outcome = 'pass'"
            " ORDER BY verdicts.position DESC LIMIT 1",
            *(series, self._seen),
        )
        return (date.fromisoformat(rows[0][0]), self._history.recipe(*rows[0][1:])) if rows else None

    def record(
        self, series: int | None, finished: Finished, cell: NightCell, verdict: Verdict | None
    ) -> None:
        """Without a verdict the cell is in this night's report, and later nights do not compare with it."""
        run, number = self._begin(finished), cell.result.number
        self._history.record(self._id, finished)
        with self._history.transaction() as connection:
            row = run, number, series, judgement_text(cell)
            connection.execute("REPLACE INTO judgements VALUES (?, ?, ?, ?)", row)
            if series and verdict:
                write = "INSERT OR IGNORE" if verdict.outcome == "setup-error" else "REPLACE"
                connection.execute(
                    f"{write} INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (series, self._position, run, number, *vars(verdict).values()),
                )

    def _begin(self, finished: Finished) -> int:
        """Not before a cell has finished, so that a night that never got going leaves no trace."""
        if self._run is None:
            night, keep = self.night, finished.task.keep
            run = Run(night.id, night.engine, night.started, night.name, (), "nightly", rerun=night.rerun)
            self._history.begin(replace(run, planned=night.planned, keep=keep and keep.rpartition("/")[0]))
            with self._history.transaction() as connection:
                self._run = connection.execute(
                    "INSERT INTO nights VALUES ((SELECT serial FROM runs WHERE id = ?), ?, ?, ?, ?, ?, NULL, ?)",
                    (night.id, *self._line, self._position, night.day.isoformat(), _text(night)),
                ).lastrowid
        return self._run or 0

    def close(self, night: Night) -> None:
        with self._history.transaction() as connection:
            connection.execute(
                "UPDATE nights SET ended = ?, night = ? WHERE run = ?", (time.time(), _text(night), self._run)
            )


def _text(night: Night) -> str:
    return msgspec.json.encode(replace(night, cells=())).decode()
