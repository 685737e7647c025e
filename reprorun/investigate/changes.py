"""What differs between two locks, and the environments that lie between them."""

import contextlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from reprorun.errors import SetupError
from reprorun.investigate.lab import Lab, Setup
from reprorun.investigate.offers import Offers, admits, is_checkout
from reprorun.model.lock import Drift, Interpreter, Lock, Package
from reprorun.model.report import Change, ChangeKind
from reprorun.model.result import CellResult
from reprorun.planning.catalog import name_of
from reprorun.planning.exclusions import exclusion
from reprorun.planning.needed import NOT_NEEDED
from reprorun.search import Hints

PYTHON = "python"


def is_our_loss(drift: Drift) -> bool:
    """Whether a package was dropped that the reporter would have had on this Python and Linux."""
    on_purpose = drift.reason == NOT_NEEDED or drift.reason.startswith("its marker") or exclusion(drift.name)
    return drift.kind == "dropped" and not on_purpose


def version_of(package: Package | None) -> str | None:
    """A checkout gets a local part, which sets it apart from the release whose version it carries."""
    if package is None or not is_checkout(package) or "+" in package.version:
        return package.version if package else None
    return f"{package.version}+{(package.revision or package.sha256 or 'local')[:7]}"


def versions_of(lock: Lock) -> dict[str, str | None]:
    return {PYTHON: str(lock.interpreter)} | {each.name: version_of(each) for each in lock.packages}


def differences(good: Lock, bad: Lock) -> dict[str, str | None]:
    """The bad lock's side of each change."""
    before, after = versions_of(good), versions_of(bad)
    # Two states of one working tree have the same commit.
    edited = {each.name for each in good.packages if is_checkout(each)}
    edited -= {
        a.name for a in good.packages if a.name in edited for b in bad.packages if a.sha256 == b.sha256
    }
    names = (name for name in after | before if before.get(name) != after.get(name) or name in edited)
    return {name: after.get(name) for name in names}


class Changes:
    def __init__(self, lab: Lab, good: Setup, bad: Setup) -> None:
        assert good.lock
        assert bad.lock
        self._lab, self._cell = lab, bad.cell
        self.good_lock, self.bad_lock = good.lock, bad.lock
        self.good = {each.name: each for each in good.lock.packages}
        self.bad = {each.name: each for each in bad.lock.packages}
        before = versions_of(good.lock)
        self.all = {
            name: Change(name, before.get(name), after, _kind(before.get(name), after))
            for name, after in differences(good.lock, bad.lock).items()
        }
        self.given = [entry.name for end in (good, bad) for entry in end.cell.needs.given]
        self.given += [name for end in (good, bad) for name in end.cell.needs.latest]
        self.dropped = {each.name for each in (*good.lock.drift, *bad.lock.drift) if is_our_loss(each)}
        freezes = [end.cell.needs.freeze for end in (good, bad)]
        pinned = {
            entry.name for freeze in freezes for entry in freeze.entries if entry.version or entry.specifier
        }
        is_request = all(freeze.kind == "request" for freeze in freezes)
        self.unpinned = (self.good.keys() | self.bad.keys()) - pinned if is_request else set()
        self._offers: dict[str, Offers] = {}

    def offers(self, interpreter: Interpreter) -> Offers:
        if str(interpreter) not in self._offers:
            self._offers[str(interpreter)] = Offers(self._lab, interpreter, self._cell.needs.freeze)
        return self._offers[str(interpreter)]

    def interpreter(self, moved: Collection[str]) -> Interpreter:
        return (self.bad_lock if PYTHON in moved else self.good_lock).interpreter

    def packages(
        self, moved: Collection[str], interpreter: Interpreter, movable: Collection[str] = ()
    ) -> dict[str, Package]:
        """The good end's, with these taken from the bad end. Only `movable` ones give way to the Python."""
        chosen = {name: each for name, each in self.good.items() if name not in moved}
        chosen |= {name: self.bad[name] for name in moved if name in self.bad}
        ends = ((self.good_lock, self.good), (self.bad_lock, self.bad))
        ready = [packages for lock, packages in ends if lock.interpreter.abi == interpreter.abi]

        def refit(name: str) -> None:
            package, offers = chosen[name], self.offers(interpreter)
            known = (each[name] for each in ready if name not in self.all and name in each)
            chosen[name] = next(known, None) or (offers.nearest if name in movable else offers.same)(package)

        if foreign := [
            n for n, package in chosen.items() if all(each.get(n) is not package for each in ready)
        ]:
            self.offers(interpreter).catalog.each(refit, foreign)
        return chosen

    def mix(self, moved: Collection[str]) -> Setup:
        interpreter = self.interpreter(moved)
        return self.setup(interpreter, self.packages(moved, interpreter), moved)

    def setup(
        self, interpreter: Interpreter, packages: Mapping[str, Package], moved: Collection[str]
    ) -> Setup:
        """What the probe lacks is missing on purpose, unless we dropped it: then its ImportError is ours."""
        drift = [each for each in self.good_lock.drift if each.name not in moved]
        drift += [each for each in self.bad_lock.drift if each.name in moved]
        drift = [
            e for e in drift if e.installed == (packages[e.name].version if e.name in packages else None)
        ]
        lock = Lock(interpreter, tuple(packages[name] for name in sorted(packages)), tuple(drift))
        lacking = (self.good.keys() | self.bad.keys()) - packages.keys() - {each.name for each in drift}
        needs = replace(self._cell.needs, absent=tuple(sorted(lacking)))
        cell = replace(self._cell, python=str(interpreter), needs=needs, lacks=())
        return Setup(_label(differences(self.good_lock, lock)), cell, lock)

    def search_order(self, good: CellResult, bad: CellResult) -> tuple[list[str], Hints]:
        """The likeliest first."""
        # What neither freeze pins is filled in as of its date, so it often differs and is seldom the cause.
        drift = (*self.good_lock.drift, *self.bad_lock.drift)
        filled_in = {each.name for each in drift if each.kind == "added"}
        loaded = [*bad.loaded, *good.loaded]
        likely = [name for name in loaded if name not in filled_in]
        suspects = [PYTHON, *self.given]
        for name in bad.involved:  # a traceback often ends in a package whose dependency changed
            beneath = [
                each for each in (self.bad[name].requires if name in self.bad else ()) if each in likely
            ]
            suspects += [name, *sorted(beneath, key=self._likeness)]
        suspects += sorted(likely, key=self._likeness)
        order = sorted(self.all, key=lambda name: (name not in loaded, name in filled_in))
        requires: dict[str, Collection[str]] = {
            name: {other for side in (self.good, self.bad) if name in side for other in side[name].requires}
            for name in self.all
        }
        requires[PYTHON] = self.all.keys()
        ties: dict[str, set[str]] = {}
        with contextlib.suppress(SetupError):  # they only save runs
            for name, other in self._ties() if len(self.all) > 1 else ():
                ties.setdefault(name, set()).add(other)
        return order, Hints([name for name in dict.fromkeys(suspects) if name in self.all], ties, requires)

    def _likeness(self, name: str) -> int:
        """How many leading parts its two versions share. Calendar versions say nothing, and come last."""
        change = self.all.get(name)
        good, bad = (
            ((change.good or "").split("."), (change.bad or "").split(".")) if change else ([""], [""])
        )
        differing = (n for n, (before, after) in enumerate(zip(good, bad, strict=False)) if before != after)
        return next(differing, 9) if len(good[0]) < 4 else 9

    def _ties(self) -> Iterable[tuple[str, str]]:
        """Pairs of a change and another without which it breaks a declared requirement."""
        for name in self.all:
            yield from ((name, child) for child in self._unmet(self.bad_lock, self.bad.get(name), self.good))
            yield from ((child, name) for child in self._unmet(self.good_lock, self.good.get(name), self.bad))

    def _unmet(self, lock: Lock, parent: Package | None, other_side: Mapping[str, Package]) -> Sequence[str]:
        if parent is None or not self.all.keys() & parent.requires:
            return []
        asked = {name_of(each): each for each in self.offers(lock.interpreter).catalog.requirements(parent)}
        return [
            name
            for name in self.all.keys() & asked.keys()
            if name not in other_side or not admits(asked[name], other_side[name])
        ]


def _kind(good: str | None, bad: str | None) -> ChangeKind:
    return "added" if good is None else "removed" if bad is None else "version"


def _label(changed: Mapping[str, str | None]) -> str:
    shown = [f"{name} {version}" if version else f"no {name}" for name, version in changed.items()]
    more = f" and {len(shown) - 2} more" if len(shown) > 2 else ""
    return ", ".join(shown[:2]) + more if shown else "the good end"
