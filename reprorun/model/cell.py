"""One point of a matrix, and the options that all its points share."""

from dataclasses import dataclass, field
from datetime import date

from reprorun.model.report import Entry, Freeze


@dataclass(frozen=True)
class Needs:
    """What a cell asks the planner for."""

    freeze: Freeze = field(default_factory=Freeze)
    given: tuple[Entry, ...] = ()  # the user's own entries: they replace the freeze's, and never move
    absent: tuple[str, ...] = ()  # names that stay out, whoever requires them
    latest: tuple[str, ...] = ()
    as_of: date | None = None
    around: date | None = None  # like as_of, but a later release may stand in where no earlier one fits


@dataclass(frozen=True)
class Cell:
    python: str  # the request, "3.11"
    needs: Needs = field(default_factory=Needs)
    env: dict[str, str] = field(default_factory=dict)
    lacks: tuple[
        str, ...
    ] = ()  # packages that another freeze of the matrix has: to miss one is the script's failure
    # The axes other than Python and freeze: {"OMP_NUM_THREADS": "1", "numpy": "1.26.4", "as-of": "2022-03-01"}.
    # None stands for an unset variable, or for a package as the freeze has it.
    variant: dict[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Options:
    args: tuple[str, ...] = ()
    apt: tuple[str, ...] = ()
    network: bool = False
    timeout: float = 300
    memory: int | None = None  # bytes; None shares the engine's memory among the jobs
    repeat: int = 1
    expect: str | None = None
    check: str | None = None
    exact: bool = False
    only_needed: bool = False
    allow_urls: bool = False
    backtrace: bool = False
    gpus: bool = False
