"""Reduces a failing environment to the packages that its failure needs."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from reprorun import search
from reprorun.history import History
from reprorun.investigate.failure import NO_IDENTITY, Failure, what_happened
from reprorun.investigate.judging import Judge, patience
from reprorun.investigate.lab import Lab, Setup
from reprorun.investigate.offers import is_checkout
from reprorun.model.bisection import Minimized
from reprorun.model.cell import Options
from reprorun.model.lock import Lock
from reprorun.model.result import CellResult
from reprorun.search import Answer, Ends, Hints, StopSearch

# Writes these packages down, and returns the text and the cell that `matrix` makes of it.
Rewrite = Callable[[Setup, CellResult], tuple[str, Setup]]


@dataclass(frozen=True)
class Reduced:
    result: Minimized
    ran: tuple[tuple[Setup, CellResult], ...] = ()  # the whole environment, then the check from scratch
    text: str | None = None  # what passed that check


def minimize(lab: Lab, whole: Setup, rewrite: Rewrite) -> Reduced:
    """`whole` has been planned."""
    started, freeze = datetime.now(UTC), whole.cell.needs.freeze
    blank = Minimized(
        History.new_id(started), lab.runner.engine_name, started, lab.repro.name, "inconclusive", 0
    )
    try:
        reduced = _reduce(blank, lab, whole, rewrite)
    except StopSearch as stop:
        reduced = Reduced(replace(blank, reason=stop.reason))
    result = reduced.result
    listed = len(freeze.entries) if freeze.kind == "record" or not whole.lock else len(whole.lock.packages)
    original, notes = max(listed, len(result.pins)), (*result.notes, *lab.close())
    return replace(reduced, result=replace(result, runs=lab.runs, original=original, notes=notes))


def _reduce(blank: Minimized, lab: Lab, whole: Setup, rewrite: Rewrite) -> Reduced:
    options = lab.options
    runs = lab.run([whole] * options.repeat, options.timeout)
    failure = Failure.of(lab.repro, options, runs)
    shown = next((run for run in runs if failure.answer(run) == "bad"), None)
    if shown is None or whole.lock is None:
        run = next((run for run in runs if run.outcome != "pass"), runs[0])
        return Reduced(_without_a_failure(replace(blank, result=run), run, options), ((whole, run),))
    if failure.is_hang and options.timeout == Options().timeout:
        lab.tell("The script hangs, and so will many probes. A lower --timeout makes this quicker.")
    judge = Judge(lab, failure, options.timeout if failure.is_hang else patience(options, shown.seconds))
    reducer = _Reducer(judge, whole, whole.lock, runs, shown)
    return reducer.reduce(replace(blank, signature=shown.signature, result=shown), rewrite)


def _without_a_failure(result: Minimized, run: CellResult, options: Options) -> Minimized:
    if run.outcome == "setup-error":
        return replace(result, reason=f"the freeze could not be set up: {run.reason}")
    if run.failed:
        unexpected = "fails, but not with the text of --expect"
        return replace(result, reason=f"the script {unexpected if options.expect else NO_IDENTITY}")
    advice = "for a wrong value give --expect or --check, and for a bug that comes and goes --repeat"
    return replace(result, status="nothing-fails", reason=advice)


class _Reducer:
    def __init__(
        self, judge: Judge, whole: Setup, lock: Lock, runs: Sequence[CellResult], shown: CellResult
    ) -> None:
        self._judge, self._whole, self._lock, self._shown = judge, whole, lock, shown
        self._answers = [judge.failure.answer(run) for run in runs]
        given = {entry.name for entry in whole.cell.needs.given}
        # The user's own project is no pin: it stays, and is given again with --with.
        self._own = {each.name for each in lock.packages if each.name in given and is_checkout(each)}
        self._pins = {each.name: each for each in lock.packages if each.name not in self._own}

    def reduce(self, result: Minimized, rewrite: Rewrite) -> Reduced:
        lab, ran = self._judge.lab, ((self._whole, self._shown),)
        lab.tell(f"The script fails. Searching {len(self._pins)} packages for those that it needs.")
        probe, made = self._judge.probe(self._only), list(self._answers)

        def after_the_whole(candidates: Sequence[frozenset[str]]) -> list[Answer]:
            return [made.pop() for _ in candidates] if made else list(probe(candidates))

        hints = Hints([*self._shown.involved, *self._shown.loaded])
        repeat = lab.options.repeat
        found = search.minimize(
            list(self._pins), after_the_whole, hints=hints, repeat=repeat, width=lab.width
        )
        result = replace(result, pins=self._versions(found.items), reason=found.reason)
        if found.status != "found":
            return Reduced(result, ran)
        seen: list[str] = []
        try:
            for names in dict.fromkeys(self._ever_wider(found.items)):
                text, fresh = rewrite(self._only(names, written=True), self._shown)
                fresh, check = self._from_scratch(fresh)
                if self._judge.failure.answer(check) == "bad":
                    notes = [
                        f"More pins are kept than the failure needs, since with fewer {each}."
                        for each in seen[:1]
                    ]
                    result = replace(result, pins=self._versions(names), result=check, notes=tuple(notes))
                    return Reduced(replace(result, status="found"), (*ran, (fresh, check)), text)
                seen.append(what_happened(check))
        except StopSearch as stop:
            return Reduced(replace(result, reason=stop.reason), ran)
        reason = f"the failure did not come back from scratch, where {seen[0]}; if it comes and goes, give --repeat"
        return Reduced(replace(result, reason=reason), ran)

    def _only(self, names: Collection[str], *, written: bool = False) -> Setup:
        """A probe lacks the others on purpose. What is written leaves them to whoever installs it."""
        packages = tuple(each for each in self._lock.packages if each.name in names or each.name in self._own)
        lacks = () if written else tuple(name for name in self._pins if name not in names)
        label = f"{len(names)} of {len(self._pins)} packages"
        return Setup(label, replace(self._whole.cell, lacks=lacks), replace(self._lock, packages=packages))

    def _versions(self, names: Collection[str]) -> dict[str, str]:
        return {name: self._pins[name].version for name in sorted(names)}

    def _ever_wider(self, needed: Collection[str]) -> Iterator[frozenset[str]]:
        """An installer adds what the pins require, in releases that may take the failure away."""
        yield frozenset(needed)
        requires = {each.name: each.requires for each in self._lock.packages}
        everything = frozenset(self._pins)
        yield Hints(ties=requires).with_ties([*needed, *self._own], everything) & everything
        yield everything

    def _from_scratch(self, setup: Setup) -> tuple[Setup, CellResult]:
        """A flaky failure gets as many runs as it takes to believe that it is gone."""
        judge, lab = self._judge, self._judge.lab
        (setup,) = lab.plan([setup])
        failed = self._answers.count("bad")
        rates = Ends(0, 0, failed, failed + self._answers.count("good"), lab.options.repeat)
        passes = 0
        while True:
            (run,) = lab.run([setup], judge.timeout)
            passes += 1
            if judge.failure.answer(run) != "good" or rates.judge(0, passes) or passes >= 60 * rates.repeat:
                return setup, run
