"""What the caller suspects. Hints choose the next probe; only probes rule anything out."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Hints:
    """Names that are not being searched are ignored.

    suspects: the likeliest first, such as the traceback's packages and then those that were loaded.
    ties: for a name, those that its move should drag along, because declared requirements break
        otherwise. Lockstep packages list each other. They are tried together first, and apart later.
    requires: for a name, those that it depends on, whatever the versions. Where no run can part two
        changes, the one that requires the other is called the cause.
    """

    suspects: Sequence[str] = ()
    ties: Mapping[str, Collection[str]] = field(default_factory=dict)
    requires: Mapping[str, Collection[str]] = field(default_factory=dict)

    def rank(self, names: Iterable[str]) -> list[str]:
        """The names, suspects first."""
        known = dict.fromkeys(names)
        return list(dict.fromkeys([*(name for name in self.suspects if name in known), *known]))

    def with_ties(self, names: Iterable[str], within: frozenset[str]) -> frozenset[str]:
        """The names, and all of `within` that they drag along."""
        reached = set(names)
        queue = list(reached)
        while queue:
            fresh = within.intersection(self.ties.get(queue.pop(), ())) - reached
            reached |= fresh
            queue += fresh
        return frozenset(reached)

    def leaders(self, group: frozenset[str]) -> frozenset[str]:
        """Those that no other member requires, or the whole group if it is a cycle."""
        required = {other for name in group for other in self.requires.get(name, ()) if other != name}
        return group - required or group


NO_HINTS = Hints()
