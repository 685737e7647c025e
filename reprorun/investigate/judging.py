"""Gives environments their verdicts, and keeps the evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from reprorun.errors import OutageError, SetupError
from reprorun.investigate.failure import Failure, what_happened
from reprorun.investigate.lab import Lab, Setup
from reprorun.model.cell import Options
from reprorun.model.result import CellResult
from reprorun.search import Answer, Ends, Probe, StopSearch

T = TypeVar("T")

LEAST_HANG_SECONDS = 5


@dataclass
class Tried:
    """One environment, and all its runs."""

    setup: Setup
    runs: list[tuple[CellResult, Answer]] = field(default_factory=list)

    def count(self, answer: Answer) -> int:
        return sum(given == answer for _, given in self.runs)

    def verdict(self, ends: Ends) -> Answer:
        return ends.judge(self.count("bad"), self.count("good")) or "inconclusive"

    def example(self, *preferred: Answer) -> CellResult:
        """A run with the first of these answers that any has."""
        fitting = (run for wanted in preferred for run, answer in self.runs if answer == wanted)
        return next(fitting, self.runs[0][0])


def hang_limit(options: Options, passing_seconds: float) -> float:
    """A run that takes this much longer than a passing one is taken to hang."""
    return min(options.timeout, round(LEAST_HANG_SECONDS + 5 * passing_seconds))


def patience(options: Options, seconds: float) -> float:
    """Where the failure is no hang, a probe that hangs is inconclusive however long it is given."""
    return min(options.timeout, round(60 + 10 * seconds))


class Judge:
    def __init__(self, lab: Lab, failure: Failure, timeout: float) -> None:
        self.lab, self.failure, self.timeout = lab, failure, timeout
        lab.verdict_on = failure.answer
        self.tried: dict[str, Tried] = {}
        self.obstacles: dict[object, str] = {}  # by candidate: why its last probe was inconclusive

    def note(self, setup: Setup, run: CellResult) -> Answer:
        answer = self.failure.answer(run)
        self.tried.setdefault(setup.key, Tried(setup)).runs.append((run, answer))
        return answer

    def run(self, setups: Sequence[Setup], timeout: float | None = None) -> list[Answer]:
        runs = self.lab.run(setups, timeout or self.timeout)
        return [self.note(setup, run) for setup, run in zip(setups, runs, strict=True)]

    def probe(self, setup_for: Callable[[T], Setup]) -> Probe[T]:
        """`setup_for` raises SetupError for a candidate that cannot be had, which is then inconclusive."""

        def run_batch(candidates: Sequence[T]) -> list[Answer]:
            setups: dict[int, Setup] = {}
            for position, candidate in enumerate(candidates):
                try:
                    setups[position] = setup_for(candidate)
                except OutageError as error:
                    self.lab.stopped = str(error)
                    raise StopSearch(str(error)) from None
                except SetupError as error:
                    self.obstacles[candidate] = str(error)
            answers = dict(zip(setups, self.run(list(setups.values())), strict=True))
            for position, setup in setups.items():
                if answers[position] == "inconclusive":
                    run = self.tried[setup.key].example("inconclusive")
                    self.obstacles[candidates[position]] = what_happened(run)
            return [answers.get(position, "inconclusive") for position in range(len(candidates))]

        return run_batch
