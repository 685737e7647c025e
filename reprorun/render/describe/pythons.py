"""A set of Pythons in words, such as "3.10 and older", true of all the Pythons in a run."""

import re
from collections.abc import Collection, Iterable
from itertools import groupby, pairwise
from typing import NamedTuple

from reprorun.render.page import grouped
from reprorun.render.text import listing


class _Version(NamedTuple):
    family: str  # "", "t" or "pypy"
    release: tuple[int, ...]
    text: str

    @property
    def minor(self) -> str:
        digits = ".".join(map(str, self.release[:2]))
        return f"pypy{digits}" if self.family == "pypy" else digits + self.family


def _parse(text: str) -> _Version:
    match = re.fullmatch(r"(pypy)?(\d{1,3})\.(\d{1,3})(?:\.(\d{1,3}))?(?:(a|b|rc)(\d{1,3}))?(t)?", text)
    if not match:
        return _Version(text, (), text)
    pypy, major, minor, patch, stage, serial, threaded = match.groups()
    rank = ("a", "b", "rc", None).index(stage)
    # A bare minor asks for its newest patch.
    release = (int(major), int(minor), int(patch or 1000), rank, int(serial or 0))
    return _Version(pypy or threaded or "", release, text)


class Pythons:
    """The Pythons of a run, those that could not be set up included: no range may reach across one."""

    def __init__(self, ran: Iterable[str], requested: Iterable[str], exact: Collection[str]) -> None:
        by_minor = grouped(map(_parse, set(ran)), lambda version: version.minor)
        self._aliases = {minor: only[0].text for minor, only in by_minor.items() if len(only) == 1}
        texts = {version.text for versions in by_minor.values() for version in versions}
        versions = sorted(map(_parse, texts | set(map(self.resolve, requested))))
        self._families = grouped(versions, lambda version: version.family)
        self._names = {
            version.text: minor
            if len(same) == 1 and version.release and version.text not in exact
            else version.text
            for minor, same in grouped(versions, lambda version: version.minor).items()
            for version in same
        }

    def resolve(self, request: str) -> str:
        """The version that a request such as "3.9" ran as in other cells."""
        return self._aliases.get(request, request)

    def phrase(self, chosen: Collection[str]) -> str:
        parts = [part for family in self._families for part in self._family_parts(family, chosen)]
        return listing(parts, "and on" if any(" " in part for part in parts) else "and")

    def _family_parts(self, family: str, chosen: Collection[str]) -> list[str]:
        versions = self._families[family]
        stretches = [list(run) for hit, run in groupby(versions, lambda each: each.text in chosen) if hit]
        if family and stretches == [versions] and len(versions) > 1:
            return ["PyPy" if family == "pypy" else "free-threaded builds"]
        parts = [part for stretch in stretches for part in self._stretch_parts(stretch, versions)]
        if family or not parts:
            return parts
        prefix = "CPython " * self._could_mean("pypy", chosen, parts)
        suffix = " with the GIL" * self._could_mean("t", chosen, parts)
        return [prefix + listing(parts) + suffix] if prefix or suffix else parts

    def _could_mean(self, family: str, chosen: Collection[str], parts: list[str]) -> bool:
        """Whether bare version numbers could be read to cover a build of this family that they must not."""
        minors = [version.release[:2] for version in self._families[""] if version.text in chosen]
        oldest = () if parts[0].endswith("older") else min(minors)
        newest = (1000,) if parts[-1].endswith("newer") else max(minors)
        others = (version for version in self._families.get(family, ()) if version.text not in chosen)
        return any(oldest <= version.release[:2] <= newest for version in others)

    def _stretch_parts(self, stretch: list[_Version], family: list[_Version]) -> list[str]:
        names = [self._names[version.text] for version in stretch]
        if 1 < len(stretch) < len(family):
            if stretch[0] == family[0]:
                return [f"{names[-1]} and older"]
            if stretch[-1] == family[-1]:
                return [f"{names[0]} and newer"]
        gapless = all(b.release[1] - a.release[1] <= 1 for a, b in pairwise(stretch))
        return [f"{names[0]} to {names[-1]}"] if len(names) > 2 and gapless else names
