"""Checks the values that users give, and turns them into the model's."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TypedDict, Unpack
from urllib.parse import unquote, urlsplit

from reprorun import intake, sources
from reprorun.errors import InputError
from reprorun.intake.modules import normalise
from reprorun.model.cell import Options
from reprorun.model.report import Entry, Freeze, Repro
from reprorun.runner import Axes
from reprorun.sizes import parse_size

StrPath = str | os.PathLike[str]
Many = str | Sequence[str]

_LEAST_MEMORY = 32 << 20
_LONGEST_TIMEOUT = 30 * 24 * 3600


class CellArguments(TypedDict, total=False):
    """The options that every cell gets. Each is named after its flag."""

    args: Sequence[str]
    apt: Many
    network: bool
    timeout: float
    memory: str | int | None
    repeat: int
    expect: str | None
    check: str | None
    exact: bool
    only_needed: bool
    allow_urls: bool
    backtrace: bool
    gpus: bool


def many(values: StrPath | Sequence[StrPath]) -> list[str]:
    return (
        [os.fspath(values)] if isinstance(values, str | os.PathLike) else [os.fspath(each) for each in values]
    )


def words(values: Many) -> list[str]:
    return [word for value in many(values) for word in value.replace(",", " ").split()]


def read_options(**given: Unpack[CellArguments]) -> Options:
    if unknown := given.keys() - CellArguments.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    memory = given.get("memory")
    converted = {
        "args": tuple(map(_text, many(given.get("args", ())))),
        "apt": tuple(words(given.get("apt", ()))),
        "memory": parse_size(memory, "--memory") if isinstance(memory, str) else memory,
    }
    options = Options(**(given | converted))  # type: ignore[arg-type]
    for package in options.apt:
        if not re.fullmatch(r"[a-z0-9][a-z0-9+.-]+(:\w+)?(=[\w.+:~-]+)?", package):
            raise InputError(f"--apt {package!r} is not a Debian package's name")
    if options.memory is not None and options.memory < _LEAST_MEMORY:
        raise InputError(
            f"--memory {memory} is too little to start Python; write at least 32m, with its unit"
        )
    if not 0 < options.timeout <= _LONGEST_TIMEOUT:
        raise InputError(f"--timeout {options.timeout:g} must be more than 0 seconds, and at most 30 days")
    if options.repeat < 1:
        raise InputError(f"--repeat {options.repeat} must be at least 1")
    try:
        re.compile(_text(options.expect or ""))
    except (re.error, OverflowError) as error:
        raise InputError(f"--expect is not a regular expression: {error}") from None
    try:
        compile(_text(options.check or "0").strip(), "--check", "eval")
    except (SyntaxError, ValueError) as error:
        raise InputError(f"--check is not a Python expression: {error}") from None
    return replace(options, check=options.check and options.check.strip())


def _text(value: str) -> str:
    if "\0" in value or re.search("[\ud800-\udfff]", value):
        raise InputError(f"{value!a} is not valid text")
    return value


def read_date(value: str | date, option: str) -> date:
    try:
        day = value if isinstance(value, date) else datetime.strptime(value.strip(), "%Y-%m-%d")
    except ValueError:
        raise InputError(f"{option} {value!r} is not a date; write it like 2022-03-01") from None
    day = day.date() if isinstance(day, datetime) else day
    if (day - datetime.now(UTC).date()).days > 1:
        raise InputError(f"{option} {day} is in the future")
    return day


def read_env(env: Many | Mapping[str, str | Sequence[str | None] | None]) -> list[tuple[str, str | None]]:
    if isinstance(env, Mapping):
        listed = {name: [v] if v is None or isinstance(v, str) else v for name, v in env.items()}
        pairs = [(name, value) for name, values in listed.items() for value in values]
    else:
        pairs = [
            (name, value if equals else None) for name, equals, value in (v.partition("=") for v in many(env))
        ]
    for name, value in pairs:
        if not re.fullmatch(r"[A-Za-z_][\w.]*", name):
            raise InputError(f"--env {name!r} is not a variable's name; write NAME=VALUE, or NAME for unset")
        _text(value or "")
    return pairs


def read_requirement(text: str, base: Path = Path()) -> Entry:
    """A path is made absolute, and gets its project's name, so that it can replace that package's pin."""
    entry = intake.parse_requirement(_text(text))
    if entry.origin == "index":
        return entry
    from reprorun.index.checkouts import project_name

    url = entry.url or ""
    if "://" in url and not url.startswith("file:"):
        return replace(entry, name=entry.name or project_name(url))
    path = (
        base / Path(unquote(urlsplit(url).path) if url.startswith("file:") else url).expanduser()
    ).resolve()
    if not path.exists():
        raise InputError(f"{url} does not exist")
    if path.is_dir() and not any(
        (path / name).is_file() for name in ("pyproject.toml", "setup.py", "setup.cfg")
    ):
        raise InputError(f"{url} has no pyproject.toml or setup.py; name the folder that holds the project")
    return replace(entry, name=entry.name or project_name(path), url=str(path))


def read_names(values: Many, option: str) -> list[str]:
    for name in words(values):
        if not re.fullmatch(r"[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?", name, re.ASCII):
            raise InputError(f"{option} takes a package's name alone, not {name!r}")
    return [normalise(name) for name in words(values)]


def read_freezes(paths: StrPath | Sequence[StrPath]) -> list[Freeze]:
    """Files of one name in different folders get their folder in their label."""
    loaded = [
        (Path(path), freeze) for path in dict.fromkeys(many(paths)) for freeze in sources.load_freezes(path)
    ]
    labels = [freeze.label for _, freeze in loaded]
    return [
        replace(
            freeze,
            label=f"{path.absolute().parent.name if freeze.label == path.name else path.name}/{freeze.label}",
        )
        if labels.count(freeze.label) > 1
        else freeze
        for path, freeze in loaded
    ]


def read_repro(
    source: StrPath, script: str | None, file: StrPath | Sequence[StrPath], freezes: Sequence[Freeze]
) -> Repro:
    files = [Path(path) for path in many(file)]
    return sources.load_repro(os.fspath(source), script=script, files=files, environments=freezes)


def read_axes(
    py: Many | None,
    env: Many | Mapping[str, str | Sequence[str | None] | None],
    with_: StrPath | Sequence[StrPath],
    without: Many,
    latest: Many,
    as_of: str | date | Sequence[str | date],
) -> Axes:
    days = [as_of] if isinstance(as_of, str | date) else as_of
    return Axes(
        python=",".join(many(py)) if py or py == "" else None,
        env=read_env(env),
        given=[read_requirement(text) for text in many(with_)],
        without=read_names(without, "--without"),
        latest=read_names(latest, "--latest"),
        as_of=[
            read_date(d, "--as-of") for day in days for d in (words(day) if isinstance(day, str) else [day])
        ],
    )


def read_plannable(
    source: StrPath, script: str | None, file: StrPath | Sequence[StrPath], freezes: Sequence[Freeze]
) -> Repro:
    """A plan runs nothing, so a freeze, or a report with no script, will do."""
    try:
        return read_repro(source, script, file, freezes)
    except InputError:
        if script or file or os.fspath(source) == "-" or not os.path.isfile(source):
            raise
    found = tuple(freezes or read_freezes(source))
    return Repro(Path(source).name, {}, (), environments=found, python=found[0].python)
