"""Turns a suite's repros into tonight's cells."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from reprorun.errors import InputError, SetupError
from reprorun.history.ledger import CellKey
from reprorun.model.cell import Cell, Options
from reprorun.model.report import Repro
from reprorun.model.task import Task
from reprorun.planning.interpreters import Interpreters, Request
from reprorun.runner import Axes, expand
from reprorun.runner.axes import MAX_CELLS


@dataclass(frozen=True)
class Watched:
    """An entry of a suite, checked and with its files read."""

    name: str
    repro: Repro
    axes: Axes = field(default_factory=Axes)
    options: Options = field(default_factory=Options)
    url: str | None = None
    unstable: bool | str = False
    known: dict[str, list[str] | bool] = field(default_factory=dict)
    obstacle: str | None = None  # why its source could not be fetched


@dataclass(frozen=True)
class SuiteCell:
    watched: Watched
    key: CellKey
    task: Task
    obstacle: str | None = None  # why it cannot even be planned

    @property
    def known(self) -> list[str] | bool:
        """The signatures that the suite expects of this cell, or True for any."""
        axes = (name if value is None else f"{name}={value}" for name, value in self.key.setting.items())
        words = set(", ".join([self.key.python, *axes]).split(", "))
        # A cell that lacks a package is another experiment, so only a key that says so is about it.
        lacking = {f"{name}=absent" for name in self.task.cell.needs.absent}
        found = [
            signatures
            for cells, signatures in self.watched.known.items()
            if not cells or lacking <= set(cells.split(", ")) <= words
        ]
        return True in found or [each for some in found if isinstance(some, list) for each in some]


def suite_cells(
    repros: Sequence[Watched], interpreters: Interpreters, replayed: date | None, keep: str | None
) -> tuple[list[SuiteCell], list[str]]:
    """The cells, numbered through the whole night, and notes on them."""
    cells: list[SuiteCell] = []
    notes: list[str] = []
    for watched in repros:
        try:
            found, obstacle = list(_expand(watched, interpreters, replayed, notes)), None
        except SetupError as error:
            python = watched.axes.python or "any"
            found, obstacle = [(CellKey(watched.name, python, {}), Cell(python))], str(error)
        except InputError as error:
            raise InputError(f"repro {watched.name!r}: {str(error).replace('--py', 'python')}") from None
        for number, (key, cell) in enumerate(found, len(cells) + 1):
            task = Task(
                number, watched.repro, cell, watched.options, keep and os.path.join(keep, str(number))
            )
            cells.append(SuiteCell(watched, key, task, obstacle))
        if len(cells) > MAX_CELLS:
            raise InputError(f"the suite has over {MAX_CELLS} cells; split it into several files")
    return cells, list(dict.fromkeys(notes))


def _expand(
    watched: Watched, interpreters: Interpreters, replayed: date | None, notes: list[str]
) -> Iterator[tuple[CellKey, Cell]]:
    if watched.obstacle:
        raise SetupError(watched.obstacle)
    cells, notices = expand(watched.axes, watched.repro, interpreters)
    notes += (f"{watched.name}: {notice}" for notice in notices)
    settings = [cell.variant | {"(freeze)": cell.needs.freeze.label} for cell in cells]
    varying = tuple(axis for axis in settings[0] if len({setting[axis] for setting in settings}) > 1)
    # What every cell requires is no axis, and would only crowd each row of the report.
    constant = {entry.name for entry in watched.axes.given}.difference(varying)
    seen: Counter[object] = Counter()
    for cell, setting in zip(cells, settings, strict=True):
        # A Python that we chose may name a patch, which moves.
        python = cell.python if watched.axes.python else minor_of(cell.python)
        key = CellKey(watched.name, python, setting, varying)
        seen[alike := (python, *setting.values())] += 1
        if seen[alike] > 1:  # two wheels of one name, say
            key = CellKey(watched.name, python, setting | {"(twin)": str(seen[alike])}, (*varying, "(twin)"))
        cell = replace(cell, variant={name: v for name, v in cell.variant.items() if name not in constant})
        yield key, _on_day(cell, replayed, interpreters, notes) if replayed else cell


def minor_of(python: str) -> str:
    return str(replace(Request.parse(python), patch=None, pre=""))


def _on_day(cell: Cell, day: date, interpreters: Interpreters, notes: list[str]) -> Cell:
    python = interpreters.newest_on(cell.python, day)
    if python is None:
        notes.append(f"Python {cell.python} was not out on {day}, so its newest patch release stands in.")
    needs = replace(cell.needs, as_of=min(day, cell.needs.as_of or day))
    return replace(cell, python=python or cell.python, needs=needs)
