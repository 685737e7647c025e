"""Shrinks a failing set until no single member can go.

A name is discarded only when a set without it has shown the failure. So an inconclusive probe or a
wrong hint can cost runs, but cannot clear a culprit.
"""

from collections.abc import Iterable, Iterator, Sequence

from reprorun.search.hints import Hints
from reprorun.search.trials import Trials

Names = frozenset[str]

# Two cuts at once save a third of the rounds for a quarter more runs, which only a long list is worth.
SPECULATE_ABOVE = 32
# Among this few, trying each alone finds and verifies a lone culprit in the same run.
TRY_ALONE_UP_TO = 3


class Shrinker:
    def __init__(self, names: Iterable[str], trials: Trials[Names], hints: Hints, *, detour: bool) -> None:
        """`detour`: after an inconclusive cut, try its other side. That pays where such cuts are rare."""
        self.trials = trials
        self.hints = hints
        self.detour = detour
        self.order = hints.rank(names)
        trials.verdicts[frozenset(self.order)] = "bad"

    @property
    def failing(self) -> Names:
        """The smallest set that has shown the failure."""
        return min((names for names, verdict in self.trials.verdicts.items() if verdict == "bad"), key=len)

    def ordered(self, names: Names) -> tuple[str, ...]:
        return tuple(name for name in self.order if name in names)

    def shrink(self) -> None:
        if self.hints.ties:
            _Sweep(self, self.hints).run()
        _Sweep(self, Hints(self.hints.suspects)).run()
        self.polish()

    def polish(self) -> None:
        while self._drop_singles() or self._drop_group():
            pass

    def _drop_singles(self) -> bool:
        failing = self.failing
        members = self.ordered(failing)
        answers = self.trials.ask_all([failing - {name} for name in members])
        spare = {name for name, answer in zip(members, answers, strict=True) if answer == "bad"}
        if spare:
            self.trials.ask(failing - spare)
        return bool(spare)

    def _drop_group(self) -> bool:
        """Innocent names in lockstep hold each other in: they can only leave together."""
        failing = self.failing
        stuck = frozenset(name for name in failing if self.trials.ask(failing - {name}) == "inconclusive")
        harmless = [names & stuck for names, verdict in self.trials.verdicts.items() if verdict == "good"]
        tied = [self.hints.with_ties([name], stuck) for name in self.ordered(stuck)]
        return any(self.trials.ask(failing - group) == "bad" for group in [stuck, *tied, *harmless] if group)


class _Sweep:
    """Finds the shortest failing prefix of the pool, keeps its last name, and repeats on those before it."""

    def __init__(self, shrinker: Shrinker, hints: Hints) -> None:
        self.trials = shrinker.trials
        self.detour = shrinker.detour
        self.hints = hints
        self.start = shrinker.failing
        self.pool = list(shrinker.ordered(self.start))  # fails, together with `kept`
        self.kept: Names = frozenset()
        self.positions: list[int] = []  # where in the pool each kept name stood
        self.short = -1  # the longest prefix that did not show the failure

    def run(self) -> None:
        while self.pool:
            self._cut_to_shortest()
            self.kept = self._with(self.pool[-1:])
            self.positions.append(len(self.pool))
            self.pool = [name for name in self.pool if name not in self.kept]

    def _cut_to_shortest(self) -> None:
        self.short = -1
        for guess in self._guesses():
            if self.short < guess < len(self.pool):
                self._cut([guess])
        while (window := len(self.pool) - self.short) > 1:
            if not self.kept and self.short > 0 and window <= TRY_ALONE_UP_TO and self._fails_alone():
                return
            parts = 3 if self.trials.width > 1 and window > SPECULATE_ABOVE else 2
            self._cut([self.short + window * part // parts for part in range(1, parts)])

    def _guesses(self) -> Iterator[int]:
        suspects = len(set(self.hints.suspects).intersection(self.pool))
        if len(self.positions) < 3:
            yield 0
            if suspects and not self.kept:
                yield 1
            yield suspects
            return
        # Many names are needed, so the next one is probably about as near as the last ones were.
        if suspects:
            yield suspects
        stride = max(1, (self.positions[-3] - self.positions[-1]) // 2)
        if stride == 1:
            whole = self._with(self.pool)
            if self._with(self.pool[:-1]) not in self.trials.verdicts:
                self.trials.ask_all([whole - {name} for name in self.pool[-self.trials.width :]])
        while self.pool and self.short < max(0, len(self.pool) - stride):
            yield max(0, len(self.pool) - stride)
            stride *= 2

    def _cut(self, cuts: Sequence[int]) -> None:
        answers = self.trials.ask_all([self._with(self.pool[:cut]) for cut in cuts])
        for cut, answer in zip(cuts, answers, strict=True):
            if answer == "bad":
                del self.pool[cut:]
                return
            if answer == "inconclusive" and self.detour and cut and self._fails(self.pool[cut:]):
                del self.pool[:cut]
                self.short = -1
                return
            self.short = cut

    def _fails_alone(self) -> bool:
        name = next((name for name in self.pool[self.short :] if self._fails([name])), None)
        if name is not None:
            self.pool = [name]
        return name is not None

    def _fails(self, names: Iterable[str]) -> bool:
        return self.trials.ask(self._with(names)) == "bad"

    def _with(self, names: Iterable[str]) -> Names:
        return self.hints.with_ties(self.kept.union(names), self.start)
