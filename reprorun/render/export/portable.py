"""What an export is made from. Nothing in it is private."""

from dataclasses import dataclass
from importlib.resources import files
from string import Template

from reprorun.model.cell import Options
from reprorun.model.lock import Package
from reprorun.model.result import CellResult


@dataclass(frozen=True)
class Portable:
    result: CellResult
    engine: str
    files: dict[str, bytes]
    command: tuple[str, ...]  # with the script's arguments
    env: dict[str, str]
    withheld: tuple[str, ...]  # variables whose values are secret
    options: Options


@dataclass(frozen=True)
class Image:
    """What a Dockerfile needs besides."""

    base: str
    system: str  # the instruction that completes the base image
    channel: str
    conda: dict[str, dict[str, str]]  # for "python", "tools" and "micromamba": SHA-256 by SUBDIR/FILE
    public: tuple[Package, ...]
    carried: tuple[Package, ...]  # wheels that travel in the folder


class _Template(Template):
    delimiter = "%"  # the dollar sign is Docker's and the shell's


def template(name: str, **values: str) -> str:
    text = (files("reprorun.render") / "templates/export" / name).read_text()
    return _Template(text).substitute(values) if values else text


def checked_command(cell: Portable, checker: str) -> tuple[str, ...]:
    """The command, run through the checker when there is a --check."""
    if not cell.options.check:
        return cell.command
    return cell.command[0], checker, cell.options.check, *cell.command[1:]
