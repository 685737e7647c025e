"""A cause's releases between its two pins, each in the environment that tests it."""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Protocol

from reprorun.errors import SetupError
from reprorun.investigate.changes import Changes
from reprorun.investigate.lab import Setup
from reprorun.planning.interpreters import Interpreters, Request
from reprorun.planning.target import parse_version
from reprorun.search import Member


class Releases(Protocol):
    between: Sequence[str]  # from the good end to the bad one, without the two
    milestones: Sequence[Collection[str]]  # groups of them that are searched first, in turn
    good_is_newer: bool

    def setup(self, version: str) -> Setup: ...


class _Surroundings:
    """The failing set, in which one cause moves."""

    def __init__(self, changes: Changes, members: Sequence[Member], cause: Member) -> None:
        self.changes, self.name = changes, cause.name
        self.failing = frozenset(member.name for member in members)
        self.companions = {member.name for member in members if member.role == "companion"}
        self.companions |= set(cause.lockstep)
        given_to_both = {name for name in changes.given if name not in changes.all}
        self.held = self.failing - self.companions | changes.dropped | given_to_both
        self.loose = changes.unpinned
        self.spare = changes.good | changes.bad


class PackageReleases(_Surroundings):
    """Most breaks come with a major version, so the releases around each are tried first."""

    def __init__(self, changes: Changes, members: Sequence[Member], cause: Member) -> None:
        super().__init__(changes, members, cause)
        change = changes.all[cause.name]
        good, bad = parse_version(change.good or ""), parse_version(change.bad or "")
        if good is None or bad is None:
            raise SetupError("its versions have no order")
        self._offers = changes.offers(changes.interpreter(self.failing))
        self.good_is_newer = good > bad
        early = good.is_prerelease or bad.is_prerelease
        listed = [
            each
            for each in self._offers.catalog.releases(cause.name)
            if min(good, bad) < each.version < max(good, bad)
            and (early or not each.version.is_prerelease)
            and each.version.local in (None, good.local, bad.local)
        ]
        self._listed = {each.release.version: each for each in listed[:: -1 if self.good_is_newer else 1]}
        self.between: Sequence[str] = list(self._listed)
        steps = pairwise([min(good, bad), *(each.version for each in listed), max(good, bad)])
        edges = {version for step in steps if step[0].major != step[1].major for version in step}
        self.milestones: Sequence[Collection[str]] = [
            {each.release.version for each in listed if each.version in edges}
        ]

    def setup(self, version: str) -> Setup:
        interpreter = self._offers.interpreter
        packages = self.changes.packages(self.failing, interpreter)
        packages[self.name] = self._offers.release(self._listed[version])
        self._offers.follow(
            packages,
            [packages[self.name]],
            companions=self.companions,
            loose=self.loose,
            held=self.held,
            spare=self.spare,
        )
        return self.changes.setup(interpreter, packages, self.failing)


class PythonReleases(_Surroundings):
    """Each probe installs a Python, and most changes come with a minor version, so those are tried first."""

    def __init__(
        self, changes: Changes, members: Sequence[Member], cause: Member, interpreters: Interpreters
    ) -> None:
        super().__init__(changes, members, cause)
        good, bad = (Request.parse(str(lock.interpreter)) for lock in (changes.good_lock, changes.bad_lock))
        if good.flavour != bad.flavour:
            raise SetupError("the two ends are different kinds of Python")
        self._interpreters = interpreters
        self.good_is_newer = good.order > bad.order
        built = [each for each in interpreters.releases(good.flavour) if good.pre or bad.pre or not each.pre]
        newest = {each.minor: each for each in built}
        self._built = set(map(str, built))
        low, high = sorted((good.order, bad.order))
        # CPython skips no patch number. PyPy follows only some of them.
        released = set(built) if good.flavour == "pypy" else {*built, *_patches(newest)}
        between = sorted((each for each in released if low < each.order < high), key=lambda each: each.order)
        between = between[:: -1 if self.good_is_newer else 1]
        self.between: Sequence[str] = [str(each) for each in between]
        self.milestones: Sequence[Collection[str]] = (
            {str(each) for each in between if each == newest[each.minor] and each.minor != low[0]},
            {
                str(each)
                for each in between
                if each == newest[each.minor] or (each.patch == 0 and not each.pre)
            },
        )

    def setup(self, version: str) -> Setup:
        if version not in self._built:
            raise SetupError("no build of it is available")
        changes, interpreter = self.changes, self._interpreters.find(version)
        packages = changes.packages(self.failing, interpreter, movable=self.companions)
        if interpreter.minor != changes.bad_lock.interpreter.minor:
            # Markers give another Python other dependencies.
            held = self.held | packages.keys()
            changes.offers(interpreter).follow(
                packages, list(packages.values()), companions=(), loose=(), held=held, spare=self.spare
            )
        return changes.setup(interpreter, packages, self.failing)


def _patches(newest: Mapping[tuple[int, int], Request]) -> list[Request]:
    return [
        Request(each.flavour, minor, patch)
        for minor, each in newest.items()
        for patch in range(each.patch or 0)
    ]
