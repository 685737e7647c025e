"""A lock in the making."""

from dataclasses import dataclass, field

from reprorun.model.lock import Drift, DriftKind, Package
from reprorun.planning.catalog import Listed


@dataclass
class Choice:
    package: Package
    listed: Listed | None  # None for a URL or a checkout
    wanted: str | None = None
    extras: frozenset[str] = frozenset()
    fixed: bool = False  # the user's own: it never moves
    disturbs: bool = False  # it is not what the freeze had, so its neighbours may have to follow
    kind: DriftKind | None = None
    reason: str = ""


@dataclass
class Draft:
    choices: dict[str, Choice] = field(default_factory=dict)
    dropped: dict[str, Drift] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def drop(self, name: str, wanted: str | None, reason: str) -> None:
        self.choices.pop(name, None)
        self.dropped[name] = Drift(name, wanted, None, "dropped", reason)

    @property
    def drift(self) -> tuple[Drift, ...]:
        departures = [
            Drift(name, choice.wanted, choice.package.version, choice.kind, choice.reason)
            for name, choice in self.choices.items()
            if choice.kind
        ]
        return tuple(sorted([*departures, *self.dropped.values()], key=lambda drift: drift.name))
