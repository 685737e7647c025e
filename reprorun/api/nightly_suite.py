"""Checks a suite's values as the options' are checked, and reads its repros."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from reprorun.api import arguments
from reprorun.errors import InputError, SetupError
from reprorun.model.cell import Options
from reprorun.model.report import Entry, Freeze, Repro
from reprorun.nightly.cells import Watched
from reprorun.nightly.suite import Suite, SuiteEntry
from reprorun.planning.interpreters import Request
from reprorun.runner import Axes
from reprorun.sources.freezes import is_url

_OPTIONS = tuple(arguments.CellArguments.__annotations__)


def read_entry(suite: Suite, entry: SuiteEntry) -> Watched:
    reader, values = _Reader(suite, entry), entry.values
    watched = Watched(
        entry.name,
        Repro(entry.name, {}, ()),
        reader.axes(),
        reader.options(),
        values.get("url"),
        values.get("unstable", False),
        values.get("known", {}),
    )
    try:
        repro = reader.repro()
    except SetupError as error:  # an issue that cannot be fetched tonight
        return replace(watched, obstacle=str(error))
    return replace(watched, repro=repro, url=watched.url or repro.url)


class _Reader:
    def __init__(self, suite: Suite, entry: SuiteEntry) -> None:
        self._suite, self._name, self._values = suite, entry.name, entry.values

    @contextlib.contextmanager
    def _key(self, key: str) -> Iterator[Any]:
        try:
            yield self._values.get(key, ())
        except InputError as error:
            problem = str(error).removeprefix(f"--{key.replace('_', '-')} ").replace("--script", "pick")
            raise InputError(f"{self._suite.path}: repro {self._name!r}, {key}: {problem}") from None

    def _path(self, written: str) -> str:
        if is_url(written):
            return written
        return str(self._suite.folder / (Path(written).expanduser() if written[:2] == "~/" else written))

    def options(self) -> Options:
        given = {key: self._values[key] for key in _OPTIONS if key in self._values}
        for key in given:
            with self._key(key) as value:
                arguments.read_options(**{key: value})
        return arguments.read_options(**given)

    def axes(self) -> Axes:
        with self._key("python") as pythons:
            for text in arguments.words(pythons):
                for end in text.split("..", 1):
                    Request.parse(end)
        with self._key("env") as variables:
            env = arguments.read_env(variables)
        given = []
        for key in ("requirements", "with"):
            with self._key(key) as lines:
                given += [self._requirement(line) for line in lines]
        names = {}
        for key in ("without", "latest"):
            with self._key(key) as written:
                names[key] = arguments.read_names(written, f"--{key}")
        with self._key("as_of") as days:
            as_of = [arguments.read_date(day, "--as-of") for day in arguments.words(days)]
        python = ",".join(pythons) if "python" in self._values else None
        return Axes(python, (), env, given, names["without"], names["latest"], as_of)

    def _requirement(self, line: str) -> Entry:
        if re.fullmatch(r"(-r\s*)?[\w./-]+\.(txt|in|lock)", line):
            raise InputError(f"{line!r} is a file of requirements; name it under freeze")
        return arguments.read_requirement(line, self._suite.folder)

    def repro(self) -> Repro:
        with self._key("freeze") as paths:
            freezes = arguments.read_freezes([self._path(path) for path in paths])
        with self._key("file") as paths:
            for path in paths:
                if not Path(self._path(path)).exists():
                    raise InputError(f"{path} does not exist")
            files = [self._path(path) for path in paths]
        with self._key("script") as script:
            repro = arguments.read_repro(self._path(script), self._values.get("pick"), files, freezes)
        if freezes or "requirements" not in self._values or "PEP 723" in repro.dependencies_from:
            return repro
        # The requirements are the whole environment. A freeze that lies nearby would keep them from floating.
        runner = (Entry("pytest"),) if repro.command[1:3] == ("-m", "pytest") else ()
        environments = (Freeze(runner, kind="request"),)
        return replace(repro, environments=environments, dependencies_from="the suite's requirements")
