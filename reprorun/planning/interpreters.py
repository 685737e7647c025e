"""Reads --py, and finds those interpreters on conda-forge."""

import re
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from reprorun import conda
from reprorun.errors import InputError, OutageError, SetupError
from reprorun.home import Home, digest
from reprorun.model.lock import Interpreter, Platform
from reprorun.once import Once

Flavour = Literal["cpython", "free-threaded", "pypy"]

OLDEST = (3, 6)
_MAX_BUILDS_TRIED = 12
_LISTING_SECONDS = 24 * 3600
_FORM = r"(?:python|cpython|py(?!py)|(pypy))?[- ]?(\d+)\.(\d+)(?:\.(\d+)((?:a|b|rc)\d+)?)?(t)?"
_EXAMPLES = "write it like 3.11, 3.11.8, 3.14t, pypy3.9 or 3.9..3.13"


@dataclass(frozen=True)
class Request:
    flavour: Flavour
    minor: tuple[int, int]
    patch: int | None = None
    pre: str = ""

    @classmethod
    def parse(cls, text: str) -> "Request":
        found = re.fullmatch(_FORM, text.strip().lower())
        if not found or (found[1] and found[6]):
            raise InputError(f"{text!r} is not a Python version: {_EXAMPLES}")
        flavour: Flavour = "pypy" if found[1] else "free-threaded" if found[6] else "cpython"
        return cls(
            flavour, (int(found[2]), int(found[3])), int(found[4]) if found[4] else None, found[5] or ""
        )

    @property
    def version(self) -> str:
        return ".".join(str(part) for part in (*self.minor, self.patch) if part is not None) + self.pre

    @property
    def order(self) -> tuple[tuple[int, int], int, bool, str]:
        return self.minor, self.patch or 0, not self.pre, self.pre

    def __str__(self) -> str:
        return {"cpython": "{}", "free-threaded": "{}t", "pypy": "pypy{}"}[self.flavour].format(self.version)


@dataclass(frozen=True)
class _Build:
    release: Request
    abi: str
    build: str
    published: str = ""  # the day of its release's first build


class Interpreters:
    """A minor version means its newest patch. The list of those is looked up once a day, or on `refresh`."""

    def __init__(self, home: Home, platform: Platform, *, refresh: bool = False) -> None:
        self._home, self._platform, self._refresh = home, platform, refresh
        self._key = digest(conda.channel(), platform.architecture)
        self._fresh: Once[list[_Build]] = Once()
        self._known: Once[list[_Build]] = Once()
        self._found: Once[Interpreter] = Once()

    def expand(self, text: str) -> list[str]:
        """Splits a list, and spells ranges out. Refuses versions that do not exist."""
        requests = []
        for item in text.replace(",", " ").split():
            first, dots, last = item.partition("..")
            requests += (
                self._range(Request.parse(first), Request.parse(last)) if dots else [Request.parse(item)]
            )
        if not requests:
            raise InputError(f"--py is empty: {_EXAMPLES}")
        try:
            for request in requests:
                self._choose(request)
        except OutageError:
            pass  # each cell will say so
        return [str(request) for request in dict.fromkeys(requests)]

    def releases(self, flavour: Flavour = "cpython") -> list[Request]:
        """Oldest first."""
        return list(dict.fromkeys(b.release for b in self._builds() if b.release.flavour == flavour))

    def nearest(self, text: str) -> str:
        """The closest that can be had to a version that a report states."""
        request = Request.parse(text)
        try:
            self._choose(request)
        except InputError:
            return str(self._neighbours(request)[0])
        except OutageError:
            pass
        return str(request)

    def newest_on(self, text: str, day: date) -> str | None:
        """What a request meant on that day, or None when conda-forge had no such release yet."""
        request = Request.parse(text)
        if request.patch is not None:
            return text
        builds = [build for build in self._choose(request) if build.published <= day.isoformat()]
        return str(self._solve(builds)) if builds else None

    def find(self, text: str) -> Interpreter:
        def recall() -> Interpreter:
            builds = self._choose(Request.parse(text))
            key = digest(self._key, self._platform.libc, text, builds[0].release)
            interpreter = self._home.recall("interpreters", key, Interpreter)
            if interpreter is None:
                interpreter = self._solve(builds)
                self._home.remember("interpreters", key, interpreter)
            return interpreter

        return self._found.get(text, recall)

    def _solve(self, builds: list[_Build]) -> Interpreter:
        """A mirror may lack what the newest build depends on."""
        problems = []
        for build in builds[:_MAX_BUILDS_TRIED]:
            release = build.release
            spec = f"python[version='=={release.version}', build='{build.build}']"
            try:
                prefix = conda.solve(self._home, self._platform, f"python-{release}", [spec])
            except OutageError:
                raise
            except SetupError as error:
                problems.append(error)
            else:
                return Interpreter(release.version, release.flavour, build.abi, prefix)
        raise problems[0]

    def _range(self, first: Request, last: Request) -> list[Request]:
        flavour = first.flavour if first.flavour != "cpython" else last.flavour
        if last.flavour not in (flavour, "cpython") or first.minor[0] != last.minor[0]:
            raise InputError(f"{first}..{last} mixes kinds of Python: {_EXAMPLES}")
        if first.minor == last.minor and (first.patch is not None or last.patch is not None):
            patches = range(first.patch or 0, (99 if last.patch is None else last.patch) + 1)
            found = [
                r
                for r in self.releases(flavour)
                if r.minor == first.minor and r.patch in patches and not r.pre
            ]
        else:
            minors = range(first.minor[1], min(last.minor[1], 99) + 1)
            ends = {first.minor[1]: first.patch, last.minor[1]: last.patch}
            found = [Request(flavour, (first.minor[0], minor), ends.get(minor)) for minor in minors]
        if not found:
            raise InputError(f"there is no Python in {first}..{last}; the older version comes first")
        return found

    def _choose(self, request: Request) -> list[_Build]:
        """The builds that fit, best first."""

        def matching(builds: list[_Build]) -> list[_Build]:
            same = [
                b for b in builds if (b.release.flavour, b.release.minor) == (request.flavour, request.minor)
            ]
            if request.patch is not None:
                return [build for build in same if build.release == request]
            return [build for build in same if not build.release.pre] or same

        remembered = self._remembered(None) if request.patch is not None else None
        found = matching(remembered or []) or matching(self._builds()) or matching(self._look_up())
        if not found:
            names = [str(release) for release in sorted(self._neighbours(request)[:2], key=lambda r: r.order)]
            raise InputError(f"Python {request} is not available; the nearest are {' and '.join(names)}")
        return found[::-1]

    def _neighbours(self, request: Request) -> list[Request]:
        releases = self.releases(request.flavour) or self.releases()
        if request.patch is not None and (same := [r for r in releases if r.minor == request.minor]):
            return sorted(same, key=lambda r: (bool(r.pre), abs((r.patch or 0) - (request.patch or 0))))
        minors = dict.fromkeys(Request(release.flavour, release.minor) for release in releases)
        wanted = 100 * request.minor[0] + request.minor[1]
        return sorted(minors, key=lambda r: abs(100 * r.minor[0] + r.minor[1] - wanted))

    def _remembered(self, max_age: float | None) -> list[_Build]:
        return self._known.get(
            max_age, lambda: self._home.recall("pythons", self._key, list[_Build], max_age) or []
        )

    def _builds(self) -> list[_Build]:
        if self._refresh:
            return self._look_up()
        try:
            return self._remembered(_LISTING_SECONDS) or self._look_up()
        except OutageError:
            if not self._remembered(None):
                raise
            return self._fresh.get(None, lambda: self._remembered(None))  # offline, yesterday's patch will do

    def _look_up(self) -> list[_Build]:
        def search() -> list[_Build]:
            records = conda.search(self._home, self._platform, "python")
            records.sort(key=lambda record: (record.build_number, str(record.timestamp)))
            by_release: dict[Request, list[_Build]] = {}
            for record in records:
                if build := _describe(str(record.version), str(record.build)):
                    same = by_release.setdefault(build.release, [])
                    days = [str(record.timestamp or "")[:10], *(other.published for other in same)]
                    same.append(replace(build, published=min(days)))
            in_order = sorted(by_release, key=lambda release: release.order)
            builds = [build for release in in_order for build in by_release[release][-3:]]
            self._home.remember("pythons", self._key, builds)
            return builds

        return self._fresh.get(None, search)


def _describe(version: str, build: str) -> _Build | None:
    if not re.fullmatch(r"3\.\d+\.\d+((a|b|rc)\d+)?", version) or re.search("debug|graal|pyston", build):
        return None
    pypy = re.search(r"_(\d+)_pypy$", build)
    release = Request.parse(
        f"pypy{version}" if pypy else f"{version}t" if re.search(r"_cp\d+t$", build) else version
    )
    digits = "".join(map(str, release.minor))
    suffix = "t" if release.flavour == "free-threaded" else "m" if release.minor < (3, 8) else ""
    abi = f"pypy{digits}_pp{pypy[1]}" if pypy else f"cp{digits}{suffix}"
    return _Build(release, abi, build) if release.minor >= OLDEST else None
