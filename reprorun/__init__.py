"""Run a bug report across Pythons and environments, in sandboxes."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reprorun.api.bisecting import bisect
    from reprorun.api.minimizing import minimize
    from reprorun.api.running import matrix, plan
    from reprorun.errors import InputError, ReprorunError, SetupError
    from reprorun.model.bisection import Bisection, Culprit, Minimized
    from reprorun.model.result import CellResult, PlannedCell, Run

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "reprorun.api.bisecting": ("bisect",),
    "reprorun.api.minimizing": ("minimize",),
    "reprorun.api.running": ("matrix", "plan"),
    "reprorun.errors": ("InputError", "ReprorunError", "SetupError"),
    "reprorun.model.bisection": ("Bisection", "Culprit", "Minimized"),
    "reprorun.model.result": ("CellResult", "PlannedCell", "Run"),
}

__all__ = [
    "Bisection",
    "CellResult",
    "Culprit",
    "InputError",
    "Minimized",
    "PlannedCell",
    "ReprorunError",
    "Run",
    "SetupError",
    "bisect",
    "matrix",
    "minimize",
    "plan",
]


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'reprorun' has no attribute {name!r}")
