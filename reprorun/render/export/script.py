"""One script with PEP 723 metadata."""

import json
import re
from collections.abc import Sequence

from reprorun.render.describe import labels
from reprorun.render.export.portable import Portable, checked_command, template
from reprorun.render.text import listing, one_line

_CHECKER = "_check.py"
_OWN_HEADER = r"(?m)^# /// script\r?\n(?:#(?: .*)?\r?\n)*?# ///\r?$\n?"


def lay_out(cell: Portable, python: str, requirements: Sequence[str], absent: Sequence[str]) -> str:
    """`python` is a version specifier, and `absent` names what must stay out although a package requires it."""
    result = cell.result
    overrides = [*requirements, *(f"{name}; sys_platform == 'never'" for name in absent)]
    lines = [
        "/// script",
        f'requires-python = "{python}"',
        *_array("dependencies", requirements),
        *(["", "[tool.uv]  # the pins stand, whatever the packages' own metadata says"] if overrides else []),
        *(_array("override-dependencies", overrides) if overrides else []),
        "///",
    ]
    remarks = [
        f"On Python {result.python} and Linux: {result.signature or labels.outcome(result)}",
        "`uv run` runs this file, with no sandbox.",
        *([f"It needs the Debian packages {listing(cell.options.apt)}."] if cell.options.apt else []),
        *([f"Set {listing(cell.withheld)} yourself."] if cell.withheld else []),
        *([f"The bug shows as output that matches {cell.options.expect}"] if cell.options.expect else []),
    ]
    header, comment = (
        "".join(f"# {one_line(line)}".rstrip() + "\n" for line in part) for part in (lines, remarks)
    )
    return f"{header}\n{comment}\n{_plain_source(cell) or _launcher(cell)}"


def _array(name: str, values: Sequence[str]) -> list[str]:
    return [f"{name} = [", *(f"    {json.dumps(value)}," for value in values), "]"]


def _as_text(content: bytes) -> str | bytes:
    try:
        return content.decode()
    except UnicodeDecodeError:
        return content


def _plain_source(cell: Portable) -> str | None:
    """The script itself, where it needs no other file, argument, variable or check."""
    if cell.env or cell.options.check or len(cell.files) != 1 or cell.command[1:] != tuple(cell.files):
        return None
    source = _as_text(cell.files[cell.command[1]])
    return re.sub(_OWN_HEADER, "", source.removeprefix("\ufeff")) if isinstance(source, str) else None


def _launcher(cell: Portable) -> str:
    """Writes the files into a new folder and starts Python again, as many variables count only at start-up."""
    files = cell.files | ({_CHECKER: template("check.py.in").encode()} if cell.options.check else {})
    entries = []
    for name, content in files.items():
        lines = _as_text(content).splitlines(keepends=True) or [""]
        entries += [f"    {name!r}: (\n", *(f"        {line!r}\n" for line in lines), "    ),\n"]
    command = list(checked_command(cell, _CHECKER)[1:])
    return template("launcher.py.in", files="".join(entries), env=repr(cell.env), command=repr(command))
