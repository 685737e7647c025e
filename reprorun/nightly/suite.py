"""Reads reprorun.toml: its keys and their types. What the values mean is checked as the options' are."""

import difflib
import re
import shlex
import tomllib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

from reprorun.errors import InputError
from reprorun.sources.text import read_text

FILE_NAME = "reprorun.toml"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class SuiteEntry:
    name: str
    values: dict[str, Any]  # under each key's usual spelling


@dataclass(frozen=True)
class Suite:
    path: Path  # as the user gave it
    name: str
    entries: tuple[SuiteEntry, ...]

    @property
    def folder(self) -> Path:
        return self.path.absolute().parent


class _WrongTypeError(Exception):
    """Its message completes "must be ..."."""


def _only(kinds: tuple[type, ...], wanted: str, convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def read(value: Any) -> Any:
        if type(value) not in kinds or (isinstance(value, str) and "\0" in value):
            raise _WrongTypeError(wanted)
        return convert(value)

    return read


def _each(read: Callable[[Any], Any]) -> Callable[[Any], list[Any]]:
    return lambda value: [read(each) for each in (value if isinstance(value, list) else [value])]


_text = _only((str,), "text in quotes", str)
_flag = _only((bool,), "true or false, without quotes", bool)
_texts = _each(_only((str,), "text in quotes, or a list of such", str))
# Floats are read as decimals, so a bare 3.10 keeps its zero.
_word = _only((str, int, Decimal, date), "text in quotes, or a list of such", str)


def _lines(value: Any) -> list[str]:
    lines = (line.partition(" #")[0].strip() for text in _texts(value) for line in text.splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def _arguments(value: Any) -> list[str]:
    try:
        return shlex.split(value) if isinstance(value, str) else _each(_word)(value)
    except ValueError:
        raise _WrongTypeError("a list, or a command line whose quotes are closed") from None


def _variables(value: Any) -> list[str] | dict[str, list[str | None]]:
    if not isinstance(value, dict):
        return _texts(value)
    text = _only((str, int, Decimal), "a table of values in quotes, with false for unset", str)
    return {name: _each(lambda v: None if v is False else text(v))(given) for name, given in value.items()}


def _known(value: Any) -> dict[str, list[str] | bool]:
    """By the cells that it is about, where the empty name stands for all."""
    table = value if isinstance(value, dict) else {"": value}
    return {cells: given if isinstance(given, bool) else _texts(given) for cells, given in table.items()}


_KEYS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("name", "script", "url", "expect", "check"), _text),
    **dict.fromkeys(("freeze", "file", "without", "latest", "apt"), _texts),
    **dict.fromkeys(("network", "exact", "only_needed", "allow_urls", "backtrace", "gpus"), _flag),
    "pick": _only((str, int), "a script's number or name", str),
    "python": _each(_word),
    "as_of": _each(_word),
    "requirements": _lines,
    "with": _lines,
    "env": _variables,
    "args": _arguments,
    "timeout": _only((int, Decimal), "a number of seconds, without quotes", lambda n: float(Decimal(n))),
    "memory": _only((str, int), 'a size such as "2g"', str),
    "repeat": _only((int,), "a whole number, without quotes", int),
    "unstable": _only((bool, str), "true, false or a reason in quotes", lambda value: value),
    "known": _known,
}
_SPELLINGS = {"py": "python", "files": "file", "issue": "url"}


def locate_suite(path: Path) -> Path:
    return path / FILE_NAME if path.is_dir() else path


def read_suite(path: Path) -> Suite:
    path = locate_suite(path)
    if not path.exists():
        raise InputError(f"there is no {path}; `reprorun watch last` starts a suite from the last run")
    return parse_suite(read_text(path), path)


def parse_suite(text: str, path: Path) -> Suite:
    try:
        document = tomllib.loads(text.removeprefix("\ufeff"), parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}{_near(text, str(error))}") from None
    version = document.get("version", FORMAT_VERSION)
    if type(version) is not int or version < 1:
        raise InputError(f"{path}: version is the file's format; write version = {FORMAT_VERSION}")
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, from a newer reprorun; upgrade")
    for key in document.keys() - {"version", "name", "repro"}:
        if key in _KEYS:
            raise InputError(f"{path}: {key} belongs under a [[repro]] line")
        raise InputError(f"{path}: {_unknown(key, ('version', 'name', 'repro'))}")
    tables = document.get("repro", [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise InputError(f"{path}: start each repro with [[repro]], in double brackets")
    entries: dict[str, SuiteEntry] = {}
    for number, table in enumerate(tables, 1):
        entry = _entry(table, number, path)
        if entries.setdefault(entry.name, entry) is not entry:
            raise InputError(
                f"{path}: two repros are named {entry.name!r}; history follows names, so rename one"
            )
    name = document.get("name", path.resolve().parent.name if path.name == FILE_NAME else path.stem)
    if not isinstance(name, str):
        raise InputError(f"{path}: name must be text in quotes")
    return Suite(path, name.encode(errors="replace").decode() or FILE_NAME, tuple(entries.values()))


def _near(text: str, message: str) -> str:
    """Spelled out, because the cause is often a curly quote or a space that only looks like one."""
    place = re.search(r"at line (\d+), column (\d+)", message)
    found = place and text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:3]
    return f", at {found!a}" if found else ""


def _entry(table: dict[str, Any], number: int, path: Path) -> SuiteEntry:
    where = f"{path}: repro {table['name']!r}" if table.get("name") else f"{path}: repro {number}"
    values: dict[str, Any] = {}
    for written, value in table.items():
        key = _SPELLINGS.get(written, written.replace("-", "_"))
        if key not in _KEYS:
            raise InputError(f"{where}: {_unknown(written, _KEYS)}")
        if key in values:
            raise InputError(f"{where}: {key} is given twice, once as {written}")
        try:
            values[key] = _KEYS[key](value)
        except _WrongTypeError as error:
            raise InputError(f"{where}: {written} must be {error}") from None
    if not values.get("script", "").strip():
        raise InputError(f'{where} has no script; add one, as in script = "repros/render.py"')
    return SuiteEntry(values.pop("name", "").strip() or Path(values["script"]).stem or "repro", values)


def _unknown(key: str, known: Collection[str]) -> str:
    nearest = difflib.get_close_matches(key.lower(), known, 1, 0.5)
    advice = f"did you mean {nearest[0]}?" if nearest else f"the keys are {', '.join(sorted(known))}"
    return f"unknown key {key!r}; {advice}"
