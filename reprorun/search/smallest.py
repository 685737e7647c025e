"""The few items that keep a failure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from reprorun.search.evidence import Ends
from reprorun.search.hints import NO_HINTS, Hints
from reprorun.search.shrink import Shrinker
from reprorun.search.trials import Probe, StopSearch, Trials


@dataclass(frozen=True)
class Minimum:
    status: Literal["found", "same", "inconclusive"]  # `same`: the whole set does not fail
    runs: int
    items: tuple[str, ...]  # when inconclusive: the smallest set seen to fail, or all items
    whole_failed: int = 0  # of the whole set's `repeat` runs
    reason: str | None = None  # when inconclusive


def minimize(
    items: Sequence[str],
    probe: Probe[frozenset[str]],
    *,
    hints: Hints = NO_HINTS,
    repeat: int = 1,
    width: int = 1,
) -> Minimum:
    """Find a subset of `items`, perhaps empty, that shows the failure and has no item to spare.

    A candidate is the set of items to keep. The whole set runs first, `repeat` times, which tells how
    many passes it takes to believe that a subset has lost the failure. An item also stays if the probe
    without it is inconclusive. Give the packages that were loaded as `hints.suspects`.
    """
    trials = Trials(probe, width)
    shrinker = Shrinker(items, trials, hints, detour=False)
    failed = 0
    try:
        answers = trials.run([shrinker.failing] * repeat)
        failed, passed = answers.count("bad"), answers.count("good")
        if not failed and passed:
            return Minimum("same", trials.runs, tuple(items))
        if not failed:
            raise StopSearch("the whole set could not be tested")
        # There is no good end to mistake a subset for: one that shows the failure once has kept it.
        trials.ends = Ends(0, 0, failed, failed + passed, repeat)
        shrinker.shrink()
    except StopSearch as stop:
        return Minimum("inconclusive", trials.runs, shrinker.ordered(shrinker.failing), failed, stop.reason)
    return Minimum("found", trials.runs, shrinker.ordered(shrinker.failing), failed)
