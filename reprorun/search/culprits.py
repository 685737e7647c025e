"""The minimal set of changes that gives the failure, and each member's part in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, combinations, islice
from typing import Literal

from reprorun.search.evidence import STEADY, Ends
from reprorun.search.hints import NO_HINTS, Hints
from reprorun.search.shrink import Names, Shrinker
from reprorun.search.trials import Probe, StopSearch, Trials

# Covers every group among five changes that cannot be taken back one at a time.
MOST_GROUPS = 26


@dataclass(frozen=True)
class Member:
    name: str
    role: Literal["cause", "companion"]
    # Changes that no run could part from this one. One of them all is a cause; the roles among them
    # follow `Hints.requires`, and without that hint each is called a cause.
    lockstep: tuple[str, ...] = ()


@dataclass(frozen=True)
class Culprits:
    status: Literal["found", "same", "inconclusive"]
    runs: int  # by this search, without the ends'
    members: tuple[Member, ...] = ()  # when found
    suspects: tuple[str, ...] = ()  # when inconclusive: a set that still holds the cause
    reason: str | None = None  # when inconclusive


def find_culprits(
    changes: Sequence[str],
    probe: Probe[frozenset[str]],
    *,
    hints: Hints = NO_HINTS,
    ends: Ends = STEADY,
    width: int = 1,
) -> Culprits:
    """Find the changes that, moved from the bad end into the good one, give the bad end's failure.

    A candidate is the set of changes to move. The caller has run the two ends (no change, and all of
    them), and `ends` says how that went. The members fail together, and no longer do when any one is taken
    back: the probe is then good for a cause, and inconclusive for a companion.
    """
    if ends.status == "same" or not changes:
        return Culprits("same", 0)
    trials = Trials(probe, width, ends)
    trials.verdicts[frozenset()] = "good"
    shrinker = Shrinker(changes, trials, hints, detour=True)
    try:
        trials.require_different_ends()
        shrinker.shrink()
        cures = _find_cures(shrinker)
        failing = shrinker.failing
        if doubt := trials.confirm((failing - cure, failing) for cure in cures):
            return Culprits("inconclusive", trials.runs, suspects=tuple(shrinker.order), reason=doubt)
    except StopSearch as stop:
        suspects = shrinker.ordered(shrinker.failing)
        return Culprits("inconclusive", trials.runs, suspects=suspects, reason=stop.reason)
    members = [_member(name, cures, shrinker) for name in shrinker.ordered(failing)]
    return Culprits("found", trials.runs, tuple(sorted(members, key=lambda member: member.role != "cause")))


def _find_cures(shrinker: Shrinker) -> list[Names]:
    """The smallest groups whose taking back makes the failing set good. Each holds a cause."""
    failing, trials = shrinker.failing, shrinker.trials
    members = shrinker.ordered(failing)
    cures = [frozenset([name]) for name in members if trials.ask(failing - {name}) == "good"]
    stuck = [name for name in members if frozenset([name]) not in cures]
    groups = chain.from_iterable(combinations(stuck, size) for size in range(2, len(stuck) + 1))
    for group in map(frozenset, islice(groups, MOST_GROUPS)):
        if any(cure <= group for cure in cures):
            continue
        answer = trials.ask(failing - group)
        if answer == "bad":
            shrinker.polish()
            return _find_cures(shrinker)
        if answer == "good":
            cures.append(group)
    if not cures:
        raise StopSearch(f"the probes that would part the last {len(failing)} changes were inconclusive")
    return cures


def _member(name: str, cures: Sequence[Names], shrinker: Shrinker) -> Member:
    own = [cure for cure in cures if name in cure]
    leads = any(name in shrinker.hints.leaders(cure) for cure in own)
    lockstep = shrinker.ordered(frozenset[str]().union(*own) - {name})
    return Member(name, "cause" if leads else "companion", lockstep)
