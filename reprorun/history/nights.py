"""Reads nights back: a whole report, or one cell over time."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from datetime import date

import msgspec

from reprorun.errors import InputError
from reprorun.history.runs import History
from reprorun.model.lock import Lock
from reprorun.model.night import Night, NightCell, PastNight, Timeline
from reprorun.model.result import CellResult, Run

_NO_RESULT = CellResult(0, "", "setup-error")
_DEFAULTS = {field.name: field.default for field in fields(NightCell) if field.name != "result"}


@dataclass(frozen=True)
class Entry:
    night: PastNight
    lock: Lock | None


def judgement_text(cell: NightCell) -> str:
    """Without its result, which is stored as any run's is."""
    values = {name: value for name, default in _DEFAULTS.items() if (value := getattr(cell, name)) != default}
    return msgspec.json.encode(values).decode()


def _judged(text: str, result: CellResult) -> NightCell:
    stand_in = {"result": {"number": 0, "python": "", "outcome": "pass"}}
    return replace(msgspec.convert(msgspec.json.decode(text) | stand_in, NightCell), result=result)


def read_judgement(history: History, run: int, number: int, result: CellResult = _NO_RESULT) -> NightCell:
    rows = history.query("SELECT judgement FROM judgements WHERE run = ? AND number = ?", run, number)
    return _judged(rows[0][0], result)


def read_night(history: History, run: Run) -> Night | None:
    """The report that a nightly run gave. None for any other run."""
    rows = history.query(
        "SELECT nights.run, night FROM nights JOIN runs ON serial = nights.run WHERE id = ?", run.id
    )
    if not rows:
        return None
    texts = dict(history.query("SELECT number, judgement FROM judgements WHERE run = ?", rows[0][0]))
    cells = tuple(_judged(texts[result.number], result) for result in run.cells if result.number in texts)
    return replace(msgspec.json.decode(rows[0][1], type=Night), cells=cells)


def find_series(history: History, name: str, number: int | None) -> list[int]:
    """Those of the repro with this name, or with a number, the one of that run's cell."""
    if number is None:
        rows = history.query("SELECT serial FROM series WHERE repro = ? ORDER BY replay, serial", name)
        if not rows:
            raise InputError(
                f"no night has run a repro named {name!r}; give its name in the suite, or a nightly RUN and a CELL"
            )
        return [serial for (serial,) in rows]
    run = history.run(name)
    if run.kind != "nightly":
        raise InputError(f"run {run.id} is no nightly run; `reprorun watch {run.id}` adds it to a suite")
    rows = history.query(
        "SELECT series FROM judgements JOIN runs ON serial = judgements.run"
        " WHERE id = ? AND number = ? AND series IS NOT NULL",
        *(run.id, min(number, 1 << 62)),
    )
    if not rows:
        raise InputError(f"run {run.id} follows no cell {number}; `reprorun show {run.id}` lists its cells")
    return [rows[0][0]]


def read_series(history: History, series: int, limit: int) -> tuple[Timeline, list[Entry]]:
    """A timeline that lacks its nights, and the newest of those with their locks."""
    repro, python, setting, engine, platform, replay, suite = history.query(
        "SELECT repro, python, setting, engine, platform, replay, (SELECT name FROM nights JOIN runs"
        " ON runs.serial = nights.run WHERE nights.suite = series.suite ORDER BY nights.run DESC LIMIT 1)"
        " FROM series WHERE serial = ?",
        series,
    )[0]
    axes = (f"{name}={value}" for name, value in json.loads(setting).items() if value not in (None, "any"))
    timeline = Timeline(suite or "", repro, ", ".join([python, *axes]), engine, platform, bool(replay), ())
    return timeline, list(_entries(history, series, limit))


def _entries(history: History, series: int, limit: int) -> Iterator[Entry]:
    rows = history.query(
        "SELECT id, day, result, lock, judgement FROM verdicts JOIN nights USING (run)"
        " JOIN cells USING (run, number) JOIN judgements USING (run, number) JOIN runs ON serial = verdicts.run"
        " WHERE verdicts.series = ? ORDER BY verdicts.position DESC LIMIT ?",
        *(series, limit),
    )
    for run, day, packed, lock, text in rows:
        result = history.result(packed, None)
        cell = _judged(text, result)
        night = PastNight(
            run,
            result.number,
            date.fromisoformat(day),
            result.python,
            result.outcome,
            cell.bucket,
            cell.streak,
            result.signature,
            result.reason,
            cell.culprits,
            changes=(),
        )
        yield Entry(night, lock and history.blob(lock, Lock))
