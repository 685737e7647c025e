"""What a bisect or a minimize found, and the evidence for it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from reprorun.model.report import Change
from reprorun.model.result import CellResult, Outcome


@dataclass(frozen=True)
class Untested:
    """A release that could not be had, or whose probe was inconclusive."""

    version: str
    reason: str  # "no build is available", "fails differently: TypeError"


@dataclass(frozen=True)
class Culprit:
    """One of the fewest changes that turn the good end into the failure."""

    name: str  # "python" in a Python bisect
    good: str | None  # the version at each end; None where the package is absent
    bad: str | None
    role: Literal["cause", "companion"] = "cause"  # a companion only has to move along
    # The neighbours met on the way from the good end to the bad one; None when releases were not searched.
    last_good: str | None = None
    first_bad: str | None = None
    yanked: bool = False  # whether first_bad is
    direction: Literal["broke", "fixed"] = "broke"  # "fixed" when the good end is the newer
    untested: tuple[Untested, ...] = ()  # only those between last_good and first_bad

    @property
    def pin(self) -> str | None:
        """The requirement that avoids the failure. No untested release satisfies it."""
        if self.role == "companion" or self.name == "python" or self.good is None:
            return None
        if self.last_good is None or self.first_bad is None:
            return f"{self.name}=={self.good}"
        # A local version such as +cu111 is valid only after "==".
        good, bad = (version.partition("+")[0] for version in (self.last_good, self.first_bad))
        if good == bad:
            return f"{self.name}=={self.last_good}"
        if self.direction == "fixed":
            return f"{self.name}>={good}"
        return f"{self.name}<={good}" if self.untested else f"{self.name}<{bad}"


@dataclass(frozen=True)
class End:
    label: str  # as the user gave it: "good.txt", "pandas==latest", "2022-03-01", "3.13.5"
    result: CellResult  # a failing run's, if any run failed
    runs: int = 1
    failures: int = 0


@dataclass(frozen=True)
class Probe:
    """One environment that was tried."""

    versions: dict[str, str | None]  # how it differs from the good end; None for a package left out
    verdict: Literal["good", "bad", "inconclusive"]
    outcome: Outcome
    signature: str | None = None  # or the reason for a setup error
    runs: int = 1
    failures: int = 0
    seconds: float = 0


@dataclass(frozen=True)
class Bisection:
    id: str
    engine: str
    started: datetime
    name: str  # the repro's
    status: Literal["found", "same", "inconclusive"]
    runs: int  # of the script, the ends and repeats included
    good: End | None = None  # None when it was interrupted before that end ran
    bad: End | None = None
    culprits: tuple[Culprit, ...] = ()
    probes: tuple[Probe, ...] = ()  # in the order tried, without the ends
    suspects: tuple[Change, ...] = ()  # when inconclusive: the changes that are not ruled out
    reason: str | None = None  # a sentence on why nothing was found, with the next step
    notes: tuple[str, ...] = ()
    rerun: tuple[str, ...] = ()  # the command line that repeats it, free of private paths
    url: str | None = None  # the issue that it came from

    @property
    def exit_status(self) -> int:
        return {"found": 0, "same": 1, "inconclusive": 3}[self.status]


@dataclass(frozen=True)
class Minimized:
    id: str
    engine: str
    started: datetime
    name: str  # the repro's
    status: Literal["found", "nothing-fails", "inconclusive"]
    runs: int
    pins: dict[str, str] = field(default_factory=dict)  # those kept; when inconclusive, the fewest so far
    original: int = 0  # how many pins the freeze had
    signature: str | None = None  # of the failure that was kept
    result: CellResult | None = None  # the check from scratch, or the whole freeze's run if there was none
    written: str | None = None  # the file that the pins were saved to
    reason: str | None = None  # a sentence on why nothing was found, with the next step
    notes: tuple[str, ...] = ()
    rerun: tuple[str, ...] = ()

    @property
    def exit_status(self) -> int:
        return {"found": 0, "nothing-fails": 1, "inconclusive": 3}[self.status]
