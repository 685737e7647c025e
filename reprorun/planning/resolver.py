"""Chooses releases for what no pin settles, around the pins, as of a date."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import resolvelib
from packaging.specifiers import SpecifierSet

from reprorun.errors import SetupError
from reprorun.model.lock import Package
from reprorun.planning.catalog import Catalog, Listed, Obstacle, name_of
from reprorun.planning.draft import Draft
from reprorun.planning.pins import well_after
from reprorun.planning.target import parse_version

_MAX_ROUNDS = 5000
_MAX_CANDIDATES = 500
_MAX_LOOK_AHEAD = 24
_Key = tuple[str, frozenset[str]]


@dataclass(frozen=True)
class Want:
    name: str
    specifier: SpecifierSet
    extras: frozenset[str] = frozenset()
    why: str = ""  # who needs it; empty for an entry of the request itself
    fixed: bool = False  # the user's own
    date: str | None = None  # when it resolves as of another date than the rest


@dataclass(frozen=True)
class Found:
    package: Package
    listed: Listed | None
    extras: frozenset[str]


@dataclass(frozen=True)
class Resolution:
    found: dict[str, tuple[Found, Want]]
    unavailable: dict[str, tuple[Want, str]]
    ignored_pins: bool


class Resolver(resolvelib.AbstractProvider[Want, Found, _Key]):
    """Releases up to `date` come newest first. Unless the date is strict, later ones follow, oldest first."""

    def __init__(
        self, catalog: Catalog, draft: Draft, date: str, *, strict: bool, stays_out: Callable[[str], bool]
    ) -> None:
        self._catalog, self._pinned, self._date, self._strict = catalog, draft.choices, date, strict
        self._stays_out = stays_out
        self._unavailable: dict[str, tuple[Want, str]] = {}
        self._loosened: set[str] = set()
        self._ignore_pins = False
        self._first_want: dict[str, Want] = {}

    def resolve(self, wants: Sequence[Want], *, tolerate_conflicts: bool) -> Resolution:
        """Gives way step by step: on what does not exist, on agreeing with pins, and last on agreeing at all."""
        for want in wants:
            self._look_ahead(want)
        while True:
            roots = [want for want in wants if want.name not in self._unavailable]
            try:
                result = resolvelib.Resolver(self, resolvelib.BaseReporter()).resolve(roots, _MAX_ROUNDS)
            except resolvelib.ResolutionImpossible as error:
                self._give_way([cause.requirement for cause in error.causes], tolerate_conflicts)
            except resolvelib.ResolutionTooDeep:
                raise SetupError("the requirements could not be resolved in time; pin more of them") from None
            else:
                break
        found: dict[str, tuple[Found, Want]] = {}
        for (name, extras), candidate in result.mapping.items():
            known = found[name][0].extras if name in found else frozenset()
            found[name] = replace(candidate, extras=known | extras), self._first_want[name]
        return Resolution(found, self._unavailable, self._ignore_pins)

    def _give_way(self, causes: list[Want], tolerate_conflicts: bool) -> None:
        free = [want for want in causes if want.name not in self._pinned]
        hopeless = [want for want in free if next(self._candidates([want]), None) is None]
        for want in hopeless:
            if want.fixed:
                raise SetupError(f"{self._why_not(want)}; choose another version, or another Python")
            self._unavailable[want.name] = want, self._why_not(want)
        if hopeless:
            return
        if not self._ignore_pins and len(free) < len(causes):
            self._ignore_pins = True
        elif tolerate_conflicts and (names := {want.name for want in free} - self._loosened):
            self._loosened |= names
        else:
            asks = dict.fromkeys(
                f"{want.name}{want.specifier} ({want.why or 'asked for'})" for want in causes
            )
            raise SetupError(f"the requirements conflict: {'; '.join(islice(asks, 4))}. Change one of them")

    def _why_not(self, want: Want) -> str:
        releases = self._catalog.releases(want.name)
        if not releases:
            return f"{want.name} is not on the index"
        matching = [each for each in releases if want.specifier.contains(each.version, prereleases=True)]
        if self._strict:
            matching = [each for each in matching if each.day[:19] <= self._date]
        if not matching:
            by_then = f" from {self._date[:10]} or before" if self._strict else ""
            return f"the index has no {want.name}{want.specifier}{by_then}"
        offer = self._catalog.offer(([each for each in matching if each.regular] or matching)[-1])
        return offer.reason if isinstance(offer, Obstacle) else f"no {want.name}{want.specifier} runs here"

    def identify(self, requirement_or_candidate: Want | Found) -> _Key:
        item = requirement_or_candidate
        return item.name if isinstance(item, Want) else item.package.name, item.extras

    def get_preference(
        self,
        identifier: _Key,
        resolutions: Mapping[_Key, Found],
        candidates: Mapping[_Key, Iterator[Found]],
        information: Mapping[_Key, Iterator[Any]],
        backtrack_causes: Sequence[Any],
    ) -> Any:
        wants = [each.requirement for each in information[identifier]]
        exact = any(each.operator == "==" for want in wants for each in want.specifier)
        troubled = any(cause.requirement.name == identifier[0] for cause in backtrack_causes)
        order = list(self._first_want).index(identifier[0])
        return identifier[0] not in self._pinned, not exact, not troubled, order

    def find_matches(
        self,
        identifier: _Key,
        requirements: Mapping[_Key, Iterator[Want]],
        incompatibilities: Mapping[_Key, Iterator[Found]],
    ) -> Callable[[], Iterator[Found]]:
        name, extras = identifier
        wants, refused = (
            list(requirements[identifier]),
            {f.package.url for f in incompatibilities[identifier]},
        )
        self._first_want.setdefault(name, wants[0])

        def matches() -> Iterator[Found]:
            if pin := self._pinned.get(name):
                found = Found(pin.package, pin.listed, extras)
                if pin.package.url not in refused and all(
                    self.is_satisfied_by(want, found) for want in wants
                ):
                    yield found
                return
            allowed = (option for option in self._candidates(wants) if option[1].url not in refused)
            options = islice(allowed, _MAX_CANDIDATES)
            size = 1
            while batch := list(islice(options, size)):  # each miss makes more misses likely
                for _, package in batch:
                    self._catalog.prefetch(package.url, partial(self._catalog.requirements, package))
                yield from (Found(package, listed, extras) for listed, package in batch)
                size = min(3 * size, _MAX_LOOK_AHEAD)

        return matches

    def is_satisfied_by(self, requirement: Want, candidate: Found) -> bool:
        if requirement.name in self._loosened or (self._ignore_pins and requirement.name in self._pinned):
            return True
        version = parse_version(candidate.package.version)
        return version is None or requirement.specifier.contains(version, prereleases=True)

    def get_dependencies(self, candidate: Found) -> Iterable[Want]:
        package = candidate.package
        is_pin = package.name in self._pinned
        if is_pin and not candidate.extras:
            return []  # the caller gave those as wants, without the conflicts that pins have among themselves
        wants = [
            want
            for want in wants_of(self._catalog, package, candidate.extras)
            if not (self._stays_out(want.name) or want.name in self._unavailable or want.name == package.name)
        ]
        wants += self._own_extras(candidate)
        if is_pin:
            wants = [replace(w, specifier=SpecifierSet()) if w.name in self._pinned else w for w in wants]
        elif candidate.extras:
            wants.append(Want(package.name, SpecifierSet(f"=={package.version}"), why="for its extras"))
        for want in wants:
            self._look_ahead(want)
        return wants

    def _own_extras(self, candidate: Found) -> list[Want]:
        """An extra such as `all` may be made of the package's other extras."""
        wants = wants_of(self._catalog, candidate.package, candidate.extras)
        return [w for w in wants if w.name == candidate.package.name and w.extras - candidate.extras]

    def _look_ahead(self, want: Want) -> None:
        def look() -> None:
            for _, package in islice(self._candidates([want]), 1):
                for further in wants_of(self._catalog, package, want.extras):
                    self._look_ahead(further)

        if want.name not in self._pinned and not self._stays_out(want.name):
            self._catalog.prefetch((want.name, want.extras), look)

    def _candidates(self, wants: list[Want]) -> Iterator[tuple[Listed, Package]]:
        name = wants[0].name
        wants = wants[:1] if name in self._loosened else wants
        specifier = SpecifierSet(",".join(str(want.specifier) for want in wants))
        date = next((want.date for want in wants if want.date), self._date)
        exact = any(each.operator == "==" and "*" not in each.version for each in specifier)

        def admitted(known_since: float | None) -> list[Listed]:
            releases = self._catalog.releases(name, known_since)
            found = [each for each in releases if specifier.contains(each.version, prereleases=True)]
            found = found if exact else [each for each in found if not each.yanked]
            finals = [each for each in found if not each.version.is_prerelease]
            return (
                found
                if specifier.prereleases or not any(each.day[:19] <= date for each in finals)
                else finals
            )

        earlier = [each for each in reversed(admitted(well_after(date))) if each.day[:19] <= date]
        yield from self._usable(earlier)
        if not self._strict:
            later = [each for each in admitted(None) if each.day[:19] > date]
            yield from self._usable(sorted(later, key=lambda each: each.version.is_prerelease))

    def _usable(self, releases: list[Listed]) -> Iterator[tuple[Listed, Package]]:
        """Past a release that has wheels but could not be had, other sources are bound to fail too."""
        try_sources = True
        for listed in releases:
            if wheel := self._catalog.wheel(listed):
                yield listed, wheel
            elif try_sources and listed.release.files and not self._catalog.excludes_python(listed):
                offer = self._catalog.offer(listed)
                if isinstance(offer, Package):
                    yield listed, offer
                try_sources = isinstance(offer, Package) and not listed.compiled


def wants_of(catalog: Catalog, package: Package, extras: frozenset[str]) -> list[Want]:
    why = f"{package.name} {package.version} needs it"
    return [
        Want(name_of(each), each.specifier, frozenset(each.extras), why)
        for each in catalog.requirements(package, extras)
        if not each.url  # a URL in a stranger's metadata is never followed
    ]
