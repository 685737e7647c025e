"""Runs the two ends of a bisect, and tells whether there is anything to find between them."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from reprorun.investigate.failure import NO_IDENTITY, Failure
from reprorun.investigate.judging import Judge, Tried, hang_limit, patience
from reprorun.investigate.lab import Lab, Setup
from reprorun.model.bisection import End
from reprorun.model.cell import Options
from reprorun.model.result import CellResult
from reprorun.search import Answer, Ends, measure_ends

# The bad end, and the result, get this many times a probe's limit before they count as hanging.
HANG_MARGIN = 4


@dataclass(frozen=True)
class Compared:
    judge: Judge
    good: Tried
    bad: Tried
    tally: Ends
    bad_timeout: float

    @property
    def results(self) -> tuple[End, End]:
        return _end(self.good, 1), _end(self.bad, 2)

    @property
    def is_reversed(self) -> bool:
        return all(run.failed for run, _ in self.good.runs) and self.bad.count("good") == len(self.bad.runs)

    @property
    def notes(self) -> list[str]:
        notes, bad = [], self.bad.example("bad")
        if self.judge.failure.is_hang and self.tally.status == "differ":
            notes.append(
                f"The good end takes {self.good.example('good').seconds:.1f} s, so a probe counted as hanging "
                f"after {self.judge.timeout:g} s. The bad end was given {self.bad_timeout:g} s; --timeout sets that."
            )
        if bad.failed and bad.reproduced is False and not self.judge.failure.expected:
            notes.append("The bad end's failure is not the one that the report describes.")
        return notes

    def objection(self) -> tuple[Literal["same", "inconclusive"], str] | None:
        """Why the search cannot begin."""
        good, bad, tally = self.good.example("inconclusive"), self.bad.example("inconclusive"), self.tally
        if tally.status == "differ":
            return None
        for side, run, judged in (("good", good, tally.good_runs), ("bad", bad, tally.bad_runs)):
            if not judged and run.outcome == "setup-error":
                return "inconclusive", f"the {side} end could not be set up: {run.reason}"
        if self.is_reversed:
            return "inconclusive", "the good end fails and the bad end passes; swap them"
        if not tally.bad_runs:
            unexpected = "fails, but not with the text of --expect; mend the pattern, or leave it out"
            return "inconclusive", f"the bad end {unexpected if self.judge.failure.expected else NO_IDENTITY}"
        if not tally.good_runs:
            return "inconclusive", (
                f"the good end fails too, in another way ({good.signature or f'exit {good.exit_code}'}); "
                "choose a good end where the script passes"
            )
        if tally.status == "inconclusive":
            return "inconclusive", (
                f"the good end failed {tally.good_failed} of {tally.good_runs} runs and the bad end "
                f"{tally.bad_failed} of {tally.bad_runs}, which may be chance; raise --repeat"
            )
        if tally.good_failed:
            return "same", "both ends show the same failure; choose a good end where the script passes"
        return "same", f"the script passes on both ends; {_how_to_tell_apart(good, bad)}"


def compare_ends(lab: Lab, good: Setup, bad: Setup) -> Compared:
    options, repeat = lab.options, lab.options.repeat
    lab.verdict_on = None
    bad_timeout = options.timeout
    described = options.expect or any(each.kind != "warning" for each in lab.repro.symptoms)
    if described or options.timeout != Options().timeout:
        both = lab.run([good, bad] * repeat, options.timeout)
        good_runs, bad_runs = both[::2], both[1::2]
    else:  # it may be a hang, for which the good end's time sets the limit
        good_runs = lab.run([good] * repeat, options.timeout)
        bad_timeout = min(options.timeout, HANG_MARGIN * hang_limit(options, _slowest(good_runs)))
        bad_runs = lab.run([bad] * repeat, bad_timeout)
    failure = Failure.of(lab.repro, options, bad_runs, good_runs)
    passing = _slowest([run for run in good_runs if not run.failed] or good_runs)
    timeout = (
        hang_limit(options, passing)
        if failure.is_hang
        else patience(options, _slowest([*good_runs, *bad_runs]))
    )
    judge = Judge(lab, failure, timeout)
    ends = {"good": Tried(good), "bad": Tried(bad)}
    made = {"good": good_runs, "bad": bad_runs}

    def probe(sides: Sequence[str]) -> list[Answer]:
        runs = {n: made[side].pop(0) for n, side in enumerate(sides) if made[side]}
        fresh = [n for n in range(len(sides)) if n not in runs]
        runs |= zip(fresh, lab.run([ends[sides[n]].setup for n in fresh], timeout), strict=True)
        for n, side in enumerate(sides):
            ends[side].runs.append((runs[n], failure.answer(runs[n])))
        return [failure.answer(runs[n]) for n in range(len(sides))]

    tally = measure_ends(probe, "good", "bad", repeat=repeat, width=2 * repeat)
    return Compared(judge, ends["good"], ends["bad"], tally, bad_timeout)


def _slowest(runs: Sequence[CellResult]) -> float:
    return max(run.seconds for run in runs)


def _end(tried: Tried, number: int) -> End:
    failures = sum(answer == "bad" or run.failed for run, answer in tried.runs)
    result = replace(tried.example("bad", "inconclusive"), number=number)
    return End(tried.setup.label, result, len(tried.runs), failures)


def _how_to_tell_apart(good: CellResult, bad: CellResult) -> str:
    if warned := [each for each in bad.warnings if each not in good.warnings]:
        pattern = re.sub(r"[^\w :,-]", ".", warned[0][:50])
        return f"only the bad end warns, and --expect {shlex.quote(pattern)} bisects that"
    if good.stdout != bad.stdout:
        return "their output differs, so name the wrong value with --expect or --check"
    return "if the bug comes and goes, give --repeat"
