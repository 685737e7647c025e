"""What one cell's Python can install: its wheel tags, markers and version."""

import functools
import re
from collections.abc import Iterable

from packaging import tags
from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from reprorun.model.lock import Interpreter, Platform

_LEGACY_MANYLINUX = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}


@functools.cache
def parse_version(text: str) -> Version | None:
    try:
        return Version(text)
    except InvalidVersion:
        return None


@functools.cache
def parse_requirement(line: str) -> Requirement | None:
    """Reads old metadata as old pip did: `>=1.7.*` and `>=3.` are ranges, and a hopeless range is none."""
    head, semicolon, marker = line.partition(";")
    mended = re.sub(r"([<>]=?|~=)(\s*[\d.]*\d)\.?\*?(?=\s*([,)]|$))", r"\1\2", head)
    bare = re.match(r"\s*[\w.-]*\s*(\[[^\]]*\])?", head)
    for attempt in (head, mended, bare[0] if bare else ""):
        try:
            return Requirement(attempt + semicolon + marker)
        except InvalidRequirement:
            continue
    return None


class Target:
    def __init__(self, interpreter: Interpreter, platform: Platform) -> None:
        self.interpreter, self.architecture = interpreter, platform.architecture
        self._ranks: dict[str, int] = {}
        for rank, tag in enumerate(_tags(interpreter, platform)):
            self._ranks.setdefault(str(tag), rank)
        pypy = interpreter.flavour == "pypy"
        self._markers = {
            "implementation_name": "pypy" if pypy else "cpython",
            "implementation_version": interpreter.version,
            "os_name": "posix",
            "platform_machine": platform.architecture,
            "platform_python_implementation": "PyPy" if pypy else "CPython",
            "platform_release": "6.1.0",
            "platform_system": "Linux",
            "platform_version": "",
            "python_full_version": interpreter.version,
            "python_version": ".".join(map(str, interpreter.minor)),
            "sys_platform": "linux",
        }
        self.rank = functools.cache(self._rank)
        self.satisfies = functools.cache(self._satisfies)

    def _rank(self, wheel_tag: str) -> int | None:
        """Lower is better; None when a wheel tagged so does not run here."""
        pythons, abis, platforms = (part.split(".") for part in wheel_tag.lower().split("-"))
        each = (f"{python}-{abi}-{platform}" for python in pythons for abi in abis for platform in platforms)
        return min((self._ranks[tag] for tag in each if tag in self._ranks), default=None)

    def _satisfies(self, requires_python: str | None) -> bool:
        requirement = parse_requirement(f"python{requires_python}") if requires_python else None
        return requirement is None or Version(self.interpreter.version).base_version in requirement.specifier

    def applies(self, marker: Marker | str | None, extras: Iterable[str] = ()) -> bool:
        if marker is None:
            return True
        try:
            parsed = Marker(marker) if isinstance(marker, str) else marker
            return any(parsed.evaluate(self._markers | {"extra": extra}) for extra in ("", *extras))
        except (ValueError, UndefinedComparison, UndefinedEnvironmentName):
            return False


def specifier_of(text: str) -> SpecifierSet:
    try:
        return SpecifierSet(text)
    except InvalidSpecifier:
        requirement = parse_requirement(f"name{text}")
        return requirement.specifier if requirement else SpecifierSet()


def _tags(interpreter: Interpreter, platform: Platform) -> Iterable[tags.Tag]:
    platforms = []
    for minor in range(int(platform.libc.split(".")[1]), 4, -1):
        names = (f"manylinux_2_{minor}", _LEGACY_MANYLINUX.get(minor))
        platforms += [f"{name}_{platform.architecture}" for name in names if name]
    platforms.append(f"linux_{platform.architecture}")
    digits = "".join(map(str, interpreter.minor))
    if interpreter.flavour == "pypy":
        yield from tags.generic_tags(f"pp{digits}", [interpreter.abi], platforms)
        yield from tags.compatible_tags(interpreter.minor, "pp3", platforms)
    else:
        yield from tags.cpython_tags(interpreter.minor, [interpreter.abi], platforms)
        yield from tags.compatible_tags(interpreter.minor, f"cp{digits}", platforms)
