"""Works out the two ends of a bisect from its arguments and its report."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from reprorun.api import arguments
from reprorun.api.arguments import StrPath
from reprorun.api.comparing import with_role
from reprorun.api.rerun import public_path, requirement_text
from reprorun.errors import InputError
from reprorun.investigate import Setup
from reprorun.model.cell import Cell
from reprorun.model.report import Entry, Freeze, Repro
from reprorun.planning.interpreters import Interpreters, Request
from reprorun.runner import Axes, expand

_ARCHIVES = (".whl", ".tar.gz", ".zip")
# pip freeze leaves these out before Python 3.12, so a freeze that lacks them says nothing about them.
_UNLISTED = ("pip", "setuptools", "wheel", "distribute")
# Only Linux wheels need these, so a freeze from another system has none of them.
_CUDA = ("nvidia-", "cuda-", "triton")


@dataclass(frozen=True)
class Side:
    """All that the arguments say about one end."""

    role: str
    freeze: Freeze | None = None
    given: tuple[Entry, ...] = ()
    latest: tuple[str, ...] = ()
    day: date | None = None
    python: str | None = None
    words: tuple[tuple[str, str], ...] = ()  # its options and their values, fit to be posted

    @property
    def is_given(self) -> bool:
        return bool(self.words)


def read_sides(
    values: Sequence[StrPath | Sequence[StrPath]],
    days: Sequence[str | date | None],
    pythons: Sequence[str | None],
) -> tuple[Side, Side]:
    """Each argument holds the good end's value, then the bad end's."""
    files: dict[str, list[Freeze]] = {}  # read once, since both may name one report or standard input
    good, bad = (
        _read_side(role, arguments.many(value), day, python, files)
        for role, value, day, python in zip(("good", "bad"), values, days, pythons, strict=True)
    )
    return good, bad


def _read_side(
    role: str,
    values: Sequence[str],
    day: str | date | None,
    python: str | None,
    files: dict[str, list[Freeze]],
) -> Side:
    side, flag = Side(role, python=python), f"--{role}"
    words = []
    for value in dict.fromkeys(values):
        if latest := re.fullmatch(r"(?i)\s*([^=\s]+)\s*==\s*latest\s*", value):
            (name, *_) = arguments.read_names(latest[1], flag)
            side = replace(side, latest=(*side.latest, name))
            words.append((flag, f"{name}==latest"))
        elif _is_requirement(value):
            entry = arguments.read_requirement(
                f"./{value}" if os.path.isdir(value) and "/" not in value else value
            )
            side = replace(side, given=(*side.given, entry))
            words.append((flag, requirement_text(entry)))
        elif side.freeze:
            raise InputError(f"{flag} takes one freeze, and any number of pins")
        else:
            files[value] = files.get(value) or arguments.read_freezes(value)
            side = replace(side, freeze=with_role(files[value], role, value))
            words.append((flag, public_path(value)))
    if day is not None:
        side = replace(side, day=arguments.read_date(day, f"{flag}-date"))
        words.append((f"{flag}-date", str(side.day)))
    if python is not None:
        words.append((f"{flag}-py", python))
    return replace(side, words=tuple(words))


def _is_requirement(value: str) -> bool:
    if value.endswith(_ARCHIVES) or os.path.isdir(value):
        return True
    is_file = os.path.exists(value) or value.startswith(("http://", "https://"))
    return not is_file and bool(re.search(r"[=<>@]|^git\+", value))


def choose_freezes(good: Side, bad: Side, repro: Repro, source: StrPath) -> tuple[Side, Side, bool]:
    """Gives each side its freeze. The last value tells whether their order is only a guess."""
    known = repro.environments
    if not good.is_given and not bad.is_given:
        if len(known) < 2:
            raise InputError(
                "bisect needs two ends: give --good and --bad (a freeze, or a pin such as pandas==2.1.4), "
                "--good-date and --bad-date, or --good-py and --bad-py"
            )
        if len(known) == 2 and not any(freeze.role for freeze in known):
            return replace(good, freeze=known[0]), replace(bad, freeze=known[1]), True

    def chosen(side: Side, other: Side) -> Side:
        if side.freeze:
            return side
        if other.freeze and side.is_given and len(known) == 1 and known[0].kind == "request":
            return replace(side, freeze=other.freeze)
        # Pins, dates and Pythons vary the environment that fails.
        return replace(side, freeze=with_role(known, "bad" if side.is_given else side.role, source))

    return chosen(good, bad), chosen(bad, good), False


def one_cell(axes: Axes, repro: Repro, interpreters: Interpreters, command: str) -> tuple[Cell, list[str]]:
    """A search follows one cell, so no axis may have variants."""
    variables, packages = (
        [name for name, _ in dict.fromkeys(axes.env)],
        [e.name for e in dict.fromkeys(axes.given)],
    )
    for names in (variables, [*packages, *axes.latest]):
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise InputError(f"{twice} is given twice for one environment, and {command} takes one value")
    if len(set(axes.as_of)) > 1:
        raise InputError(f"{command} takes one date in --as-of")
    if axes.python is not None and len(interpreters.expand(axes.python)) > 1:
        raise InputError(f"{axes.python} is several Pythons, and {command} takes one for each environment")
    cells, notices = expand(axes, repro, interpreters)
    return cells[-1], notices  # the others are the reported versions that a matrix runs beside it


def make_ends(
    good: Side, bad: Side, axes: Axes, repro: Repro, interpreters: Interpreters
) -> tuple[Setup, Setup, list[str]]:
    stated = next((side.freeze.python for side in (bad, good) if side.freeze and side.freeze.python), None)
    repro = replace(repro, python=repro.python or stated)
    notices: list[str] = []

    def end(side: Side, other: Side) -> Setup:
        assert side.freeze
        assert other.freeze
        own = replace(
            axes,
            python=axes.python if side.python is None else side.python,
            freezes=[side.freeze],
            given=[*axes.given, *side.given],
            latest=side.latest,
            as_of=[side.day] if side.day else axes.as_of,
        )
        cell, said = one_cell(own, repro, interpreters, "bisect")
        notices.extend(said)
        label = " ".join(value for _, value in side.words) or side.freeze.label or "the default"
        if side.words and [value for _, value in side.words] == [value for _, value in other.words]:
            label += f" ({side.role})"
        return Setup(label, _without_what_it_lacks(cell, other.freeze, side.role))

    return end(good, bad), end(bad, good), list(dict.fromkeys(notices))


def _without_what_it_lacks(cell: Cell, other: Freeze, role: str) -> Cell:
    """Only a whole record shows that a package was not there. The planner must not add that one back."""
    needs = cell.needs
    has = {entry.name for entry in (*needs.freeze.entries, *needs.given)} | set(needs.latest)
    lacks = sorted({entry.name for entry in other.entries} - has)
    if needs.freeze.kind != "record":
        return replace(cell, lacks=tuple(lacks) if needs.freeze.kind == "request" else ())
    hidden = _UNLISTED if Request.parse(cell.python).minor < (3, 12) else ()
    elsewhere = _CUDA if role == "good" and not any(name.startswith(_CUDA) for name in has) else ()
    absent = tuple(name for name in lacks if name not in hidden and not name.startswith(elsewhere))
    return replace(cell, needs=replace(needs, absent=absent), lacks=tuple(lacks))
