"""Where a list of releases turns from good to bad."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from reprorun.search.evidence import STEADY, Answer, Ends
from reprorun.search.trials import Probe, StopSearch, Trials

# More cuts than this at once add many runs and save hardly a round.
MOST_CUTS = 3


@dataclass(frozen=True)
class Boundary:
    """`found`: both neighbours were run, and every release between them is untestable."""

    status: Literal["found", "same", "inconclusive"]
    runs: int
    last_good: str | None = None  # when inconclusive, these two are the nearest that runs vouch for
    first_bad: str | None = None
    between: tuple[str, ...] = ()  # any of these may be the true first bad release
    skipped: tuple[str, ...] = ()  # every release that was inconclusive
    reason: str | None = None  # when inconclusive


def find_boundary(
    releases: Sequence[str],
    probe: Probe[str],
    *,
    known: Mapping[str, Answer] | None = None,
    ends: Ends = STEADY,
    width: int = 1,
) -> Boundary:
    """Find a good release followed by a bad one. `releases` runs from the good end to the bad end.

    Both ends are in the list, and the good one may be the newer. `known` holds verdicts that earlier runs
    gave on these very candidates, usually the ends'. An end that is not in it is run if it turns out to
    be a neighbour. In a history that turns bad more than once, the result is the earliest turn seen.
    """
    if ends.status == "same" or len(set(releases)) < 2:
        return Boundary("same", 0)
    trials = Trials(probe, width, ends)
    trials.verdicts.update(known or {})
    try:
        trials.require_different_ends()
        while batch := _next_releases(releases, trials):
            trials.ask_all(batch)
        good, bad = (releases[index] for index in _window(releases, trials.verdicts))
        _check_neighbours(good, bad, trials)
        if reason := trials.confirm([(good, bad)]):
            return _describe(releases, trials, (0, len(releases) - 1), reason)
    except StopSearch as stop:
        reason = stop.reason
    return _describe(releases, trials, _window(releases, trials.verdicts), reason)


def _window(releases: Sequence[str], verdicts: Mapping[str, Answer]) -> tuple[int, int]:
    last = len(releases) - 1
    bad = next((index for index in range(1, last) if verdicts.get(releases[index]) == "bad"), last)
    good = next((index for index in reversed(range(bad)) if verdicts.get(releases[index]) == "good"), 0)
    return good, bad


def _next_releases(releases: Sequence[str], trials: Trials[str]) -> list[str]:
    good, bad = _window(releases, trials.verdicts)
    grouped = groupby(range(good + 1, bad), key=lambda index: releases[index] in trials.verdicts)
    stretches = [list(indexes) for tried, indexes in grouped if not tried]
    # Untestable releases come in blocks, so first look beside the two that ran.
    stretches.sort(key=lambda stretch: (stretch[0] > good + 1 and stretch[-1] < bad - 1, -len(stretch)))
    if len(stretches) == 1:
        (stretch,) = stretches
        parts = min(trials.width, MOST_CUTS, (len(stretch) + 1) // 2) + 1
        return [releases[stretch[len(stretch) * part // parts]] for part in range(1, parts)]
    return [releases[stretch[len(stretch) // 2]] for stretch in stretches[: trials.width]]


def _check_neighbours(good: str, bad: str, trials: Trials[str]) -> None:
    answers = trials.ask_all([good, bad])
    for release, expected, answer in zip((good, bad), ("good", "bad"), answers, strict=True):
        if answer != expected:
            raise StopSearch(f"the {expected} end, {release}, was {answer} when it was run")


def _describe(
    releases: Sequence[str], trials: Trials[str], window: tuple[int, int], reason: str | None
) -> Boundary:
    good, bad = window
    verdict_of = trials.verdicts.get
    return Boundary(
        status="inconclusive" if reason else "found",
        runs=trials.runs,
        last_good=releases[good] if verdict_of(releases[good]) == "good" else None,
        first_bad=releases[bad] if verdict_of(releases[bad]) == "bad" else None,
        between=tuple(releases[good + 1 : bad]),
        skipped=tuple(release for release in releases if verdict_of(release) == "inconclusive"),
        reason=reason,
    )
