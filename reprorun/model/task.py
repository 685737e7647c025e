"""A cell on its way to an executor, and back."""

from dataclasses import dataclass

from reprorun.model.cell import Cell, Needs, Options
from reprorun.model.lock import Interpreter, Lock, Platform
from reprorun.model.report import Import, Repro
from reprorun.model.result import CellResult


@dataclass(frozen=True)
class Task:
    number: int
    repro: Repro
    cell: Cell
    options: Options
    keep: str | None = None  # the folder for what this cell writes
    lock: Lock | None = None  # run exactly this, without planning

    @property
    def label(self) -> str:
        variant = (f"{name}={value}" for name, value in self.cell.variant.items() if value is not None)
        return " ".join(filter(None, (self.cell.python, self.cell.needs.freeze.label, *variant)))


@dataclass(frozen=True)
class Finished:
    task: Task
    result: CellResult
    lock: Lock | None  # None when the cell could not be planned


@dataclass(frozen=True)
class Question:
    """All that a lock depends on, besides the index."""

    needs: Needs
    interpreter: Interpreter
    platform: Platform
    options: Options
    imports: tuple[Import, ...] = ()
    reached: tuple[str, ...] = ()  # under --only-needed: modules and packages that a run looked for
