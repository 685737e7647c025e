"""What a verdict needs to know besides how the script ended."""

from dataclasses import dataclass

from reprorun.model.cell import Cell, Options
from reprorun.model.lock import Lock
from reprorun.model.report import Repro


@dataclass(frozen=True)
class Case:
    repro: Repro
    cell: Cell
    options: Options
    lock: Lock
    memory: int
    installs_apt: bool = False

    @property
    def uses_pytest(self) -> bool:
        return self.repro.command[1:3] == ("-m", "pytest")
