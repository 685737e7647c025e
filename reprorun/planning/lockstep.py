"""Moves what is tied to a package that moved. Conflicts that the freeze came with are left as they are."""

from collections.abc import Iterator
from itertools import islice

from packaging.requirements import Requirement
from packaging.version import Version

from reprorun.model.lock import Package
from reprorun.planning.catalog import Catalog, Listed, name_of
from reprorun.planning.draft import Choice, Draft
from reprorun.planning.target import parse_version

_BATCH = 16


def _admits(requirement: Requirement, version: Version | str) -> bool:
    # torchvision's +cu111 build asks for torch's, and the plain release stands in for both.
    return all(
        each.contains(version, prereleases=True) or each.version.partition("+")[0] == str(version)
        for each in requirement.specifier
    )


def _is_lock(requirement: Requirement) -> bool:
    return any(each.operator in ("==", "===", "~=") for each in requirement.specifier)


class Lockstep:
    def __init__(self, catalog: Catalog, draft: Draft) -> None:
        self._catalog, self._draft = catalog, draft
        self._tried: set[tuple[str, Version]] = set()
        self._accepted: set[tuple[str, str]] = set()

    def settle(self) -> None:
        while conflict := next(self._conflicts(), None):
            parent, requirement, child = conflict
            if not (
                self._move_child(parent, requirement, child) or self._move_parent(parent, requirement, child)
            ):
                self._accepted.add((parent.package.url, child.package.url))
                self._draft.notes.append(
                    f"{_label(parent.package)} asks for {requirement.name}{requirement.specifier}, "
                    f"and gets {child.package.version}."
                )

    def _conflicts(self) -> Iterator[tuple[Choice, Requirement, Choice]]:
        choices = self._draft.choices
        if not any(choice.disturbs for choice in choices.values()):
            return
        for parent in sorted(choices.values(), key=lambda choice: not choice.disturbs):
            for requirement in self._catalog.requirements(parent.package, parent.extras):
                child = choices.get(name_of(requirement))
                if (
                    child
                    and child.listed
                    and (parent.disturbs or child.disturbs)
                    and (parent.package.url, child.package.url) not in self._accepted
                    and not _admits(requirement, child.listed.version)
                ):
                    yield parent, requirement, child

    def _options(self, choice: Choice) -> Iterator[tuple[Listed, Package]]:
        if choice.listed and not choice.fixed:
            for listed, package in self._catalog.alternatives(choice.listed):
                if (listed.name, listed.version) not in self._tried:
                    yield listed, package

    def _move_child(self, parent: Choice, requirement: Requirement, child: Choice) -> bool:
        if not parent.disturbs:
            return False
        for listed, package in self._options(child):
            if _admits(requirement, listed.version):
                self._move(child, listed, package, f"{_label(parent.package)} needs {_asks(requirement)}")
                return True
        return False

    def _move_parent(self, parent: Choice, requirement: Requirement, child: Choice) -> bool:
        if not _is_lock(requirement) or child.listed is None:
            return False
        now = child.listed.version
        possible = [now, *(listed.version for listed, _ in self._options(child))]
        # The parent follows in the direction that its child went.
        bounds = filter(None, (parse_version(each.version.rstrip(".*")) for each in requirement.specifier))
        upwards = now >= min(bounds, default=now)
        assert parent.listed
        start = parent.listed.version
        options = (option for option in self._options(parent) if (option[0].version > start) == upwards)
        while batch := list(islice(options, _BATCH)):
            self._catalog.each(lambda option: self._catalog.requirements(option[1]), batch)
            for option in batch:
                asked = [r for r in self._catalog.requirements(option[1]) if name_of(r) == child.package.name]
                if asked and any(all(_admits(r, version) for r in asked) for version in possible):
                    reason = f"it is locked to {_asks(requirement)}, which changed"
                    self._move(parent, *option, reason)
                    return True
        return False

    def _move(self, choice: Choice, listed: Listed, package: Package, reason: str) -> None:
        assert choice.listed
        self._tried |= {(listed.name, choice.listed.version), (listed.name, listed.version)}
        choice.reason = f"{choice.reason}; {reason}" if choice.kind == "moved" else reason
        choice.wanted = choice.wanted or choice.package.version
        choice.package, choice.listed, choice.kind, choice.disturbs = package, listed, "moved", True


def _label(package: Package) -> str:
    return f"{package.name} {package.version}"


def _asks(requirement: Requirement) -> str:
    return f"{name_of(requirement)}{requirement.specifier}"
