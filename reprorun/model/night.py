"""One night's run of a suite, each cell judged against its own history."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from typing import Literal

from reprorun.model.bisection import Culprit
from reprorun.model.report import Change
from reprorun.model.result import CellResult, Outcome

Bucket = Literal["FAILED", "BROKEN_TRUNK", "FLAKY", "UNSTABLE", "FIXED"]

# A past night is one character, because a page shows tens of thousands of them.
MARKS = {".": "pass", "x": "failure", "~": "flaky", "?": "setup error", "-": "not run"}


@cache
def mark(outcome: Outcome | None) -> str:
    """A night's character in a strip. None is a night on which the cell did not run."""
    return {"pass": ".", "flaky": "~", "setup-error": "?", None: "-"}.get(outcome, "x")


@dataclass(frozen=True)
class NightCell:
    repro: str  # its name in the suite
    result: CellResult  # its number is unique in the whole night
    bucket: Bucket | None = None  # None for a steady pass or a setup error
    bucket_reason: str | None = None  # a sentence on why it is in that bucket
    streak: int = 0  # verdicts in a row with this signature, tonight's included; 0 when it did not fail
    url: str | None = None  # the issue that it watches
    culprits: tuple[Culprit, ...] = ()
    blame_note: str | None = None  # a sentence beside the culprits: "The script changed.", "Time ran out."
    last_good: date | None = None  # the night that `changes` compares with
    changes: tuple[Change, ...] = ()  # of the lock since then; the interpreter is named "python"
    strip: str = ""  # a mark for each of Night.past, oldest first; a shorter one lacks the oldest


@dataclass(frozen=True)
class Night:
    id: str
    engine: str
    started: datetime
    name: str  # the suite's
    cells: tuple[NightCell, ...]
    as_of: date | None = None  # the night that was replayed
    past: tuple[date, ...] = ()  # the earlier nights that the strips show, oldest first
    notes: tuple[str, ...] = ()
    rerun: tuple[str, ...] = ()  # the command line that repeats it, free of private paths
    planned: int = 0  # more than len(cells) when the run was interrupted

    @property
    def day(self) -> date:
        return self.as_of or self.started.date()

    @property
    def exit_status(self) -> int:
        """A known failure neither fails the night nor hides a cell that could not be set up."""
        if any(cell.bucket == "FAILED" for cell in self.cells):
            return 1
        return 3 if any(cell.result.outcome == "setup-error" for cell in self.cells) else 0


@dataclass(frozen=True)
class PastNight:
    run: str
    number: int  # the cell's, in that run
    day: date
    python: str
    outcome: Outcome
    bucket: Bucket | None
    streak: int
    signature: str | None
    reason: str | None  # for a setup error
    culprits: tuple[Culprit, ...]
    changes: tuple[Change, ...]  # of the lock, since the night before it


@dataclass(frozen=True)
class Timeline:
    """One cell of a suite over time."""

    suite: str
    repro: str
    label: str  # its Python, and its other axes
    engine: str
    platform: str
    replay: bool
    nights: tuple[PastNight, ...]  # newest first
