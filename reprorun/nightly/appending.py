"""Adds an entry to the end of a suite. No byte that the user wrote is rewritten."""

import contextlib
import fcntl
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from reprorun.errors import InputError
from reprorun.nightly.suite import FORMAT_VERSION, Suite, parse_suite
from reprorun.sources.text import as_utf8, read_bytes

_WIDTH = 100


@contextlib.contextmanager
def editing(path: Path) -> Iterator[Suite]:
    """The suite as it stands, which no other `watch` changes meanwhile. The file need not exist."""
    try:
        folder = os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    try:
        with contextlib.suppress(OSError):  # some network file systems lock no folders
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield parse_suite(_current(path), path)
    finally:
        os.close(folder)


def _current(path: Path) -> str:
    text = as_utf8(read_bytes(path)) if path.exists() else ""
    if text is None:
        raise InputError(f"{path} is not UTF-8, so nothing can be added to it; save it as UTF-8")
    return text


def append_entry(path: Path, values: Mapping[str, object]) -> None:
    before = _current(path)
    if before.strip():
        gap = "\n" * (2 - re.findall(r"\n{0,2}\Z", before[-4:].replace("\r", ""))[0].count("\n"))
    else:
        gap = f"version = {FORMAT_VERSION}\n\n"
    addition = (gap + entry_text(values)).replace("\n", "\r\n" if "\r\n" in before else "\n")
    try:
        parse_suite(before + addition, path)
    except InputError:
        raise InputError(
            f"{path} lists its repros inline; write each as a [[repro]] table to add one"
        ) from None
    try:
        with path.open("ab", buffering=0) as file:
            size, data = file.tell(), addition.encode()
            if file.write(data) < len(data):
                file.truncate(size)
                raise InputError(f"cannot write {path}: the disk is full")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def entry_text(values: Mapping[str, object]) -> str:
    lines, tables = ["[[repro]]"], []
    for key, value in values.items():
        line = f"{key} = {_literal(value)}"
        if len(line) > _WIDTH and isinstance(value, dict):
            tables += [
                f"[repro.{key}]",
                *(f"{_key(name)} = {_literal(each)}" for name, each in value.items()),
            ]
        elif len(line) > _WIDTH and isinstance(value, list):
            lines += [f"{key} = [", *(f"    {_literal(each)}," for each in value), "]"]
        else:
            lines.append(line)
    return "".join(f"{line}\n" for line in lines + tables)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else _literal(name)


def _literal(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(name)} = {_literal(each)}" for name, each in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    # TOML reads JSON's scalars. What cannot be seen is escaped, so that the file shows all that it holds.
    text = json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)
