"""Calls the probe: in batches, as often as the evidence needs, and never twice for a settled question."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

from reprorun.search.evidence import STEADY, Answer, Ends

Candidate = TypeVar("Candidate", bound=Hashable)

# Runs each candidate of a batch once, in parallel if it can, and answers in the same order: `bad` for the
# bad end's failure, `good` for a pass, `inconclusive` for another failure or a setup error. A batch holds
# at most `width` candidates. Under repeats a candidate comes again, even within a batch: run it again.
Probe = Callable[[Sequence[Candidate]], Sequence[Answer]]


class StopSearch(Exception):
    """Raised by a probe whose budget is spent. The search ends inconclusive, with this as its reason."""

    @property
    def reason(self) -> str:
        return str(self) or "the budget ran out"


class Trials(Generic[Candidate]):
    def __init__(self, probe: Probe[Candidate], width: int, ends: Ends = STEADY) -> None:
        self.width = max(1, width)
        self.ends = ends
        self.runs = 0
        self.verdicts: dict[Candidate, Answer] = {}
        self._probe = probe

    def run(self, candidates: Sequence[Candidate]) -> list[Answer]:
        answers: list[Answer] = []
        for start in range(0, len(candidates), self.width):
            batch = candidates[start : start + self.width]
            answers += [answer for _, answer in zip(batch, self._probe(batch), strict=True)]
            self.runs += len(batch)
        return answers

    def ask(self, candidate: Candidate) -> Answer:
        return self.ask_all([candidate])[0]

    def ask_all(self, candidates: Sequence[Candidate]) -> list[Answer]:
        tallies: dict[Candidate, Counter[Answer]] = {candidate: Counter() for candidate in candidates}
        while pending := [candidate for candidate in tallies if candidate not in self.verdicts]:
            batch = (pending * self.ends.repeat)[: self.width]
            for candidate, answer in zip(batch, self.run(batch), strict=True):
                tallies[candidate][answer] += 1
            for candidate in dict.fromkeys(batch):
                if verdict := self._settle(tallies[candidate]):
                    self.verdicts[candidate] = verdict
        return [self.verdicts[candidate] for candidate in candidates]

    def require_different_ends(self) -> None:
        if self.ends.status != "differ":
            raise StopSearch(f"the runs do not tell the two ends apart ({_describe(self.ends)})")

    def confirm(self, pairs: Iterable[tuple[Candidate, Candidate]]) -> str | None:
        """Under repeats, compare each (good, bad) pair on fresh runs. Returns what speaks against them.

        The search picks whatever happened to fail, so its own runs cannot vouch for its result.
        """
        repeat = self.ends.repeat
        for good, bad in pairs if repeat > 1 else ():
            seen = self.compare(good, bad, repeat, 2 * _most_runs(repeat), until=("differ",))
            if seen.status != "differ":
                return f"fresh runs did not confirm the result ({_describe(seen)})"
        return None

    def compare(self, good: Candidate, bad: Candidate, repeat: int, most: int, until: Sequence[str]) -> Ends:
        on_good: Counter[Answer] = Counter()
        on_bad: Counter[Answer] = Counter()
        while True:
            answers = self.run([bad, good] * repeat)
            on_bad.update(answers[::2])
            on_good.update(answers[1::2])
            good_runs, bad_runs = (tally["good"] + tally["bad"] for tally in (on_good, on_bad))
            seen = Ends(on_good["bad"], good_runs, on_bad["bad"], bad_runs, repeat)
            if seen.status in until or not good_runs or not bad_runs or on_bad.total() >= most:
                return seen

    def _settle(self, tally: Counter[Answer]) -> Answer | None:
        if verdict := self.ends.judge(tally["bad"], tally["good"]):
            return verdict
        if tally["inconclusive"] >= min(self.ends.repeat, 3) and 2 * tally["inconclusive"] > tally.total():
            return "inconclusive"
        if tally.total() >= 2 * _most_runs(self.ends.repeat):
            raise StopSearch(
                f"a probe that failed {tally['bad']} of {tally.total()} runs is neither clearly good "
                "nor clearly bad; raise --repeat"
            )
        return None


def measure_ends(
    probe: Probe[Candidate], good: Candidate, bad: Candidate, *, repeat: int = 1, width: int = 1
) -> Ends:
    """Run both ends `repeat` times, the bad one first. Pass the result to the searches as `ends`.

    With repeats, further rounds follow while the difference could be luck, up to 60 runs of each end
    or six rounds, whichever is more. A `StopSearch` gives ends without runs, which are inconclusive.
    """
    try:
        return Trials(probe, width).compare(good, bad, repeat, _most_runs(repeat), until=("differ", "same"))
    except StopSearch:
        return Ends(0, 0, 0, 0, repeat)


def _most_runs(repeat: int) -> int:
    return max(60, 6 * repeat)


def _describe(ends: Ends) -> str:
    return (
        f"the good side failed {ends.good_failed} of {ends.good_runs} runs, "
        f"the bad side {ends.bad_failed} of {ends.bad_runs}"
    )
