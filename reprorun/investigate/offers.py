"""What the index has for a probe: a pin for another Python, another release, and what must follow one."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from packaging.requirements import Requirement

from reprorun.errors import SetupError
from reprorun.investigate.lab import Lab
from reprorun.model.lock import Interpreter, Lock, Package
from reprorun.model.report import Freeze
from reprorun.planning.catalog import Catalog, Listed, Obstacle, name_of
from reprorun.planning.exclusions import exclusion
from reprorun.planning.target import parse_version

# How many of a dependant's releases are read, in search of one that accepts the release under test.
_MOST_DEPENDANTS = 40


def admits(requirement: Requirement, package: Package) -> bool:
    version = parse_version(package.version)
    return version is None or requirement.specifier.contains(version, prereleases=True)


def is_checkout(package: Package) -> bool:
    """Whether it was given by its path or URL, and so may differ from the index's release of that version."""
    is_our_copy = package.filename == "source.tar" or f"/{(package.sha256 or '-')[:20]}/" in package.url
    return bool(package.origin) or (is_our_copy and package.url.startswith("file:"))


class Offers:
    """For one Python. Whatever cannot be had raises SetupError."""

    def __init__(self, lab: Lab, interpreter: Interpreter, freeze: Freeze) -> None:
        self.interpreter, self._lab = interpreter, lab
        self.catalog: Catalog = lab.runner.preparer.catalog(interpreter, freeze, lab.options)

    def release(self, listed: Listed) -> Package:
        offer = self.catalog.offer(listed)
        if isinstance(offer, Obstacle):
            raise SetupError(offer.reason)
        return offer

    def same(self, package: Package) -> Package:
        """The release that was chosen for another Python."""
        listed = None if is_checkout(package) else self._listed(package)
        if listed:
            return replace(self.release(listed), requires=package.requires)
        if (
            package.is_source
            or self.catalog.target.rank("-".join(package.filename[:-4].split("-")[-3:])) is not None
        ):
            return package
        raise SetupError(f"{package.filename} is not for Python {self.interpreter}")

    def nearest(self, package: Package) -> Package:
        """The same release if this Python can have it, else the nearest that it can."""
        try:
            return self.same(package)
        except SetupError:
            for other in self._alternatives(package):
                return other
            raise

    def requirements(self, package: Package) -> list[Requirement]:
        if package.is_source:  # only its build tells
            lab = self._lab
            lab.runner.preparer.realise(Lock(self.interpreter, (package,)), lab.options, lambda _: None)
        return [each for each in self.catalog.requirements(package) if not each.url]

    def follow(
        self,
        packages: dict[str, Package],
        moved: Sequence[Package],
        *,
        companions: Collection[str],
        loose: Collection[str],
        held: Collection[str],
        spare: Mapping[str, Package],
    ) -> None:
        """Makes room in `packages` for those that moved, and holds every other pin.

        Only companions move, and dependencies that are `loose` or exactly pinned, but never what is `held`.
        A missing dependency is added, from `spare` if that fits.
        """
        queue, settled = list(moved), set(held)
        while queue:
            parent = queue.pop(0)
            for requirement in self.requirements(parent):
                name = name_of(requirement)
                child = packages.get(name)
                if name in settled or exclusion(name) or (child and admits(requirement, child)):
                    continue
                if child is None or name in companions or name in loose or _is_exact(requirement):
                    settled.add(name)
                    if found := self._satisfying(requirement, parent, spare.get(name)):
                        packages[name] = found
                        queue.append(found)
            for name in sorted((packages.keys() & companions) - settled - {parent.name}):
                if found := self._accepting(packages[name], parent):
                    settled.add(name)
                    packages[name] = found
                    queue.append(found)

    def _satisfying(self, requirement: Requirement, parent: Package, spare: Package | None) -> Package | None:
        if spare and admits(requirement, spare):
            return self.nearest(spare)
        fitting = [
            each
            for each in self.catalog.releases(name_of(requirement))
            if requirement.specifier.contains(each.version, prereleases=True)
        ]
        fitting = [each for each in fitting if each.regular] or fitting
        earlier = [each for each in fitting if not parent.uploaded or each.day <= parent.uploaded]
        ordered = [*reversed(earlier), *(each for each in fitting if each not in earlier)]
        if wheel := next(filter(None, map(self.catalog.wheel, ordered)), None):
            return wheel
        return self.release(ordered[0]) if ordered else None

    def _accepting(self, dependant: Package, child: Package) -> Package | None:
        """Another release of a dependant that refuses `child`."""

        def accepts(package: Package) -> bool:
            asked = (each for each in self.catalog.requirements(package) if name_of(each) == child.name)
            return all(admits(each, child) for each in asked)

        if accepts(dependant):
            return None
        others = zip(range(_MOST_DEPENDANTS), self._alternatives(dependant), strict=False)
        return next((other for _, other in others if not other.is_source and accepts(other)), None)

    def _alternatives(self, package: Package) -> Iterator[Package]:
        listed = None if is_checkout(package) else self._listed(package)
        return (other for _, other in (self.catalog.alternatives(listed) if listed else ()))

    def _listed(self, package: Package) -> Listed | None:
        version = parse_version(package.version)
        return self.catalog.find(package.name, version) if version else None


def _is_exact(requirement: Requirement) -> bool:
    return any(each.operator in ("==", "===") for each in requirement.specifier)
