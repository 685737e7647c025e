"""The verdict on a cell, and a whole run of them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from reprorun.model.cell import Options
from reprorun.model.lock import Drift, Platform

Outcome = Literal[
    "pass", "fail", "wrong", "segfault", "abort", "signal", "timeout", "oom", "flaky", "setup-error"
]


@dataclass(frozen=True)
class Backtrace:
    package: str | None  # the installed package that owns the faulting library
    frames: tuple[str, ...]  # native frames, innermost first


@dataclass(frozen=True)
class CellResult:
    number: int  # from 1
    python: str  # the full version that ran, or the request when none did
    outcome: Outcome
    freeze: str | None = None
    variant: dict[str, str | None] = field(default_factory=dict)
    exit_code: int | None = None
    signal: str | None = None
    error: str | None = None
    signature: str | None = None
    reason: str | None = None
    reproduced: bool | None = None
    symptoms: dict[str, bool] = field(default_factory=dict)  # each of the report's, and whether it showed
    warnings: tuple[str, ...] = ()  # "UserWarning: text"
    stdout: str = ""
    stderr: str = ""
    # The traceback, or the Python stacks at a crash (a child's too) or a timeout, repeated frames folded.
    stack: str | None = None
    seconds: float = 0
    platform: Platform | None = None
    backtrace: Backtrace | None = None
    packages: dict[str, str] = field(default_factory=dict)
    drift: tuple[Drift, ...] = ()
    notes: tuple[str, ...] = ()  # sentences that qualify the verdict
    repeats: tuple[Outcome, ...] = ()  # each run's outcome under --repeat
    involved: tuple[str, ...] = ()  # the traceback's packages, innermost first, then those the script imports
    loaded: tuple[str, ...] = ()  # every package that the run imported from
    kept: tuple[str, ...] = ()  # paths under the cell's --keep folder

    @property
    def failed(self) -> bool:
        """Whether the script itself went wrong."""
        return self.outcome not in ("pass", "setup-error")


@dataclass(frozen=True)
class Run:
    id: str
    engine: str
    started: datetime
    name: str  # the repro's
    cells: tuple[CellResult, ...]
    kind: Literal["matrix", "bisect", "minimize", "nightly"] = "matrix"
    options: Options = field(default_factory=Options)
    rerun: tuple[str, ...] = ()  # the command line that repeats it, free of private paths
    dependencies_from: str = ""  # completes "Dependencies come from ..."
    url: str | None = None  # the issue that it came from
    keep: str | None = None  # the --keep folder; cell N's files are in its subfolder N
    planned: int = 0  # more than len(cells) when the run was interrupted

    @property
    def exit_status(self) -> int:
        if any(cell.failed for cell in self.cells):
            return 1
        return 3 if any(cell.outcome == "setup-error" for cell in self.cells) else 0


@dataclass(frozen=True)
class RunSummary:
    id: str
    kind: str
    started: datetime
    name: str
    engine: str
    outcomes: dict[str, int]


@dataclass(frozen=True)
class PlannedCell:
    number: int
    python: str
    freeze: str | None = None
    variant: dict[str, str | None] = field(default_factory=dict)
    packages: dict[str, str] = field(default_factory=dict)
    drift: tuple[Drift, ...] = ()
    pending: tuple[str, ...] = ()  # source builds, which may yet fail or reveal dependencies
    notes: tuple[str, ...] = ()
    reason: str | None = None  # why the cell cannot be set up


@dataclass(frozen=True)
class Progress:
    """A step of a run in flight."""

    number: int
    total: int
    label: str  # "3.11 bad.txt FOO=1"
    stage: str  # "waiting", "planning", "building gym", "running", ... or "done"
    result: CellResult | None = None
