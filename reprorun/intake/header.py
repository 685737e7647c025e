"""A script's inline metadata (PEP 723)."""

from dataclasses import replace
from datetime import date
from itertools import takewhile
from typing import Any

from reprorun.errors import InputError
from reprorun.intake.reqfile import read_requirement_lines
from reprorun.model.report import Freeze


def read_header(name: str, source: str) -> tuple[Freeze, str | None] | None:
    """The dependencies that the script asks for and its `requires-python`; None when it has no header."""
    if "# /// script" not in source:
        return None
    lines = [line.rstrip() for line in source.splitlines()]
    if "# /// script" not in lines:
        return None
    comments = list(takewhile(lambda line: line.startswith("#"), lines[lines.index("# /// script") + 1 :]))
    if "# ///" not in comments:
        raise InputError(f"the script header of {name} has no closing '# ///' line")

    import tomllib

    try:
        table = tomllib.loads("\n".join(line[1:] for line in comments[: comments.index("# ///")]))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"the script header of {name} is not valid TOML: {error}") from None
    wanted, python = table.get("dependencies", []), table.get("requires-python")
    if not isinstance(wanted, list) or not isinstance(python, str | None):
        raise InputError(
            f"the script header of {name} needs a list of dependencies and a quoted Python range"
        )
    freeze = read_requirement_lines(enumerate(map(str, wanted), 1))
    if freeze.unread:
        raise InputError(
            f"the script header of {name} has an unreadable dependency: {freeze.unread[0].text!r}"
        )
    return replace(freeze, kind="request", as_of=_exclude_newer(name, table)), python


def _exclude_newer(name: str, table: dict[str, Any]) -> date | None:
    """uv's way of saying when a script's dependencies were resolved."""
    try:
        given = table.get("tool", {}).get("uv", {}).get("exclude-newer")
        return date.fromisoformat(str(given)[:10]) if given else None
    except (AttributeError, ValueError):
        raise InputError(
            f"exclude-newer in the script header of {name} is not a date like 2023-10-16"
        ) from None
