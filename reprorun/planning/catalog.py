"""What the index offers to one cell's Python."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TypeVar

from packaging.requirements import Requirement
from packaging.version import Version

from reprorun.index.access import IndexAccess
from reprorun.index.archives import read_source
from reprorun.index.client import Index
from reprorun.index.pages import File, Release
from reprorun.intake.modules import normalise
from reprorun.model.lock import Build, Package
from reprorun.planning.target import Target, parse_requirement, parse_version

T = TypeVar("T")

# A release whose compiled wheels are larger takes minutes to build, and seldom builds on a Python that its
# makers left out.
_LONG_BUILD_BYTES = 2_500_000


@dataclass(frozen=True)
class Obstacle:
    """Why this Python cannot have a release."""

    reason: str
    source_only: bool = False  # a failed build of a release that has no Linux wheel for any Python


@dataclass(frozen=True, eq=False)
class Listed:
    name: str
    version: Version
    release: Release

    @property
    def day(self) -> str:
        """Sorts as a time. Empty when no index gives the project any dates."""
        return self.release.uploaded or ""

    @property
    def yanked(self) -> bool:
        return bool(self.release.files) and all(file.yanked for file in self.release.files)

    @property
    def regular(self) -> bool:
        return not (self.version.is_prerelease or self.yanked)

    @property
    def compiled(self) -> list[File]:
        return [
            file for file in self.release.files if file.is_wheel and not file.filename.endswith("-any.whl")
        ]


class Catalog:
    def __init__(
        self,
        access: IndexAccess,
        index: Index,
        target: Target,
        built: Callable[[Package], Build | None],
        pool: Executor,
    ) -> None:
        self.access, self.index, self.target, self.built, self._pool = access, index, target, built, pool
        self._listed: dict[str, tuple[list[Release], list[Listed]]] = {}
        self._requirements: dict[str, list[Requirement]] = {}
        self._prefetched: set[object] = set()

    def each(self, action: Callable[[T], object], items: Iterable[T]) -> None:
        """Looks many things up side by side."""
        list(self._pool.map(action, items))

    def prefetch(self, key: object, action: Callable[[], object]) -> None:
        """A look-up that may be needed soon. If it fails and is needed, it is made again and fails there."""
        if key not in self._prefetched:
            self._prefetched.add(key)
            with contextlib.suppress(RuntimeError):  # the run is ending
                self._pool.submit(action)

    def releases(self, name: str, known_since: float | None = None) -> list[Listed]:
        """In version order."""
        releases = self.index.releases(name, known_since)
        if name not in self._listed or self._listed[name][0] is not releases:
            merged: dict[Version, Release] = {}
            for release in releases:
                if version := parse_version(release.version):
                    if same := merged.get(version):  # 1.0 and 1.0.0
                        release = Release(
                            same.version, same.uploaded or release.uploaded, same.files + release.files
                        )
                    merged[version] = release
            self._listed[name] = (
                releases,
                _dated([Listed(name, version, merged[version]) for version in sorted(merged)]),
            )
        return self._listed[name][1]

    def find(self, name: str, version: Version) -> Listed | None:
        """A release's files hardly change, so an old look-up will do if it shows one that runs here."""
        for known_since in (0, None):
            found = next((each for each in self.releases(name, known_since) if each.version == version), None)
            if found and (self.wheel(found) or (found.release.files and not found.compiled)):
                break
        return found

    def wheel(self, listed: Listed) -> Package | None:
        ranked = [
            (file.yanked, rank, -_build_number(file.filename), position, file)
            for position, file in enumerate(listed.release.files)
            if file.is_wheel
            and (rank := self.target.rank("-".join(file.filename[:-4].split("-")[-3:]))) is not None
            and self.target.satisfies(file.requires_python)
        ]
        return _package(listed, min(ranked)[-1]) if ranked else None

    def excludes_python(self, listed: Listed) -> str | None:
        ranges = [file.requires_python for file in listed.release.files if file.requires_python]
        return ranges[0] if ranges and not any(map(self.target.satisfies, ranges)) else None

    def offer(self, listed: Listed) -> Package | Obstacle:
        if wheel := self.wheel(listed):
            return wheel
        what, python = f"{listed.name} {listed.release.version}", f"Python {self.target.interpreter}"
        if needed := self.excludes_python(listed):
            return Obstacle(f"{what} needs Python {needed}")
        sources = sorted(
            (f for f in listed.release.files if not f.is_wheel), key=lambda f: ".tar" not in f.filename
        )
        if not sources:
            where = python if listed.release.files else "Linux"
            return Obstacle(f"{what} has no wheel for {where}, and no source")
        source, compiled = _package(listed, sources[0]), listed.compiled
        if build := self.built(source):
            failure = f"{what} has no wheel for {python}, and {build.failure}"
            return source if build.wheel else Obstacle(failure, source_only=not compiled)
        if compiled and self.index.size(min(compiled, key=self._unlikeness)) > _LONG_BUILD_BYTES:
            return Obstacle(
                f"{what} has wheels for other Pythons only, and is too large to build for {python}"
            )
        if compiled and self._needs_rust(source):
            return Obstacle(f"{what} has no wheel for {python}, and its Rust sources cannot be built offline")
        return source

    def _unlikeness(self, file: File) -> bool:
        return self.target.architecture not in file.filename

    def _needs_rust(self, source: Package) -> bool:
        try:
            return read_source(self.access.fetch(source)).needs_rust
        except ValueError:
            return False  # the build will say what is wrong with it

    def _outwards(self, start: Listed) -> Iterator[Listed]:
        """The other regular releases, nearest first. Of two equally near, the older comes first."""
        regular = [each for each in self.releases(start.name) if each.regular]
        below = [each for each in reversed(regular) if each.version < start.version]
        above = [each for each in regular if each.version > start.version and not each.version.local]
        for distance in range(max(len(below), len(above))):
            yield from below[distance : distance + 1]
            yield from above[distance : distance + 1]

    def alternatives(self, start: Listed) -> Iterator[tuple[Listed, Package]]:
        """The releases that could take this one's place here, nearest first."""
        pure = not start.compiled or any(file.filename.endswith("-any.whl") for file in start.release.files)
        for listed in self._outwards(start):
            # The first release of a compiled project is often an empty placeholder.
            if not pure and not listed.compiled and listed.version < start.version:
                continue
            if wheel := self.wheel(listed):
                yield listed, wheel
            elif (
                not start.compiled
                and not listed.compiled
                and isinstance(offer := self.offer(listed), Package)
            ):
                yield listed, offer

    def installable(self, package: Package) -> Package | None:
        """The wheel that stands for a package; None while its source build is pending."""
        build = self.built(package) if package.is_source else Build(package)
        return build.wheel if build else None

    def requirements(self, package: Package, extras: Iterable[str] = ()) -> list[Requirement]:
        if package.url not in self._requirements:
            wheel = self.installable(package)
            parsed = map(parse_requirement, self.index.requirements(wheel) if wheel else [])
            self._requirements[package.url] = [requirement for requirement in parsed if requirement]
        extras = tuple(extras)
        return [each for each in self._requirements[package.url] if self.target.applies(each.marker, extras)]

    def modules(self, package: Package) -> list[str]:
        wheel = self.installable(package)
        return self.index.modules(wheel) if wheel else []


def _dated(releases: list[Listed]) -> list[Listed]:
    """A release that only an index without dates has must not pass for an old one. It takes a neighbour's date."""
    dates = {each.version: each.day for each in releases if each.day}
    if not dates or not any(each.version.local or not each.day for each in releases):
        return releases
    dated, above = [], max(dates.values())
    for each in reversed(releases):
        # A +cu111 build is as old as its plain release, whenever its index last copied it.
        above = dates.get(Version(each.version.public)) or each.day or above
        dated.append(
            Listed(each.name, each.version, Release(each.release.version, above, each.release.files))
        )
    return dated[::-1]


def name_of(requirement: Requirement) -> str:
    return normalise(requirement.name)


def _build_number(filename: str) -> int:
    parts = filename.split("-")
    return int(parts[2]) if len(parts) == 6 and parts[2].isdigit() else 0


def _package(listed: Listed, file: File) -> Package:
    return Package(
        listed.name,
        listed.release.version,
        file.filename,
        file.url,
        file.sha256,
        listed.release.uploaded,
        file.yanked,
        foreign=file.foreign,
    )
