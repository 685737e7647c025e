"""Multiplies the axes into cells."""

import itertools
import math
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from reprorun.errors import InputError
from reprorun.intake.modules import package_for
from reprorun.model.cell import Cell, Needs
from reprorun.model.report import Entry, Freeze, Repro
from reprorun.planning.interpreters import Interpreters

MAX_CELLS = 10_000
_WITHOUT, _LATEST = "absent", "latest"


@dataclass(frozen=True)
class Axes:
    python: str | None = None  # as --py is written
    freezes: Sequence[Freeze] = ()
    env: Sequence[tuple[str, str | None]] = ()  # None is the unset variant
    given: Sequence[Entry] = ()
    without: Sequence[str] = ()
    latest: Sequence[str] = ()
    as_of: Sequence[date] = ()


def expand(axes: Axes, repro: Repro, interpreters: Interpreters) -> tuple[list[Cell], list[str]]:
    """Returns the cells, with Python as the slowest axis, and what the user should know about the choice."""
    freezes = list(axes.freezes or repro.environments) or [Freeze(kind="request")]
    notices: list[str] = []
    if axes.python is not None:
        bases = list(itertools.product(interpreters.expand(axes.python), freezes))
    else:
        bases = [(_default_python(freeze, repro, interpreters, notices), freeze) for freeze in freezes]
    variables: dict[str, list[str | None]] = {}
    for name, value in dict.fromkeys(axes.env):
        variables.setdefault(name, []).append(value)
    packages = _package_variants(axes, freezes)
    dates: list[date | None] = [*dict.fromkeys(axes.as_of)] or [None]
    count = (
        len(bases)
        * len(dates)
        * math.prod(map(len, variables.values()))
        * math.prod(map(len, packages.values()))
    )
    if count > MAX_CELLS:
        raise InputError(
            f"these axes multiply to {count} cells, and the limit is {MAX_CELLS}; drop some values"
        )
    records = [{entry.name for entry in freeze.entries} for freeze in freezes]
    lacks = {
        id(freeze): tuple(sorted(set().union(*records) - names))
        for freeze, names in zip(freezes, records, strict=True)
    }
    missed = {id(freeze): _reported_missing(repro, freeze) for freeze in freezes}
    cells = []
    for (python, freeze), as_of, chosen in itertools.product(
        bases, dates, itertools.product(*packages.values())
    ):
        picks = dict(zip(packages, chosen, strict=True))
        needs = Needs(
            freeze,
            given=tuple(pick for pick in chosen if isinstance(pick, Entry)),
            absent=tuple(name for name, pick in picks.items() if pick == _WITHOUT)
            + tuple(name for name in missed[id(freeze)] if name not in picks),
            latest=tuple(name for name, pick in picks.items() if pick == _LATEST),
            as_of=as_of,
        )
        variant = {name: _describe(pick, packages[name]) for name, pick in picks.items()}
        variant |= {"as-of": as_of.isoformat()} if as_of else {}
        for values in itertools.product(*variables.values()):
            setting = dict(zip(variables, values, strict=True))
            env = {name: value for name, value in setting.items() if value is not None}
            shown = {name: v and shown_value(name, v, variables[name]) for name, v in setting.items()}
            cells.append(Cell(python, needs, env, lacks[id(freeze)], shown | variant))
    return cells, list(dict.fromkeys(notices))


def _reported_missing(repro: Repro, freeze: Freeze) -> list[str]:
    """When the bug is that a package was missing, to add it would hide the bug."""
    found = (re.match(r"No module named '([\w.]+)'", symptom.message) for symptom in repro.symptoms)
    missing = {package_for(match[1]) for match in found if match}
    if not missing or freeze.kind == "request" or freeze.role == "good":
        return []
    return sorted(missing - {entry.name for entry in freeze.entries})


def shown_value(name: str, value: str, variants: Sequence[str | None] = ()) -> str:
    """Results get posted, so a value stays hidden when it is named like a secret or holds a URL's password."""
    named = re.search(
        r"(?i)(TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|(_|API|ACCESS)KEY(_ID)?|_AUTH|_PAT)$", name
    )
    if not (named or re.search(r"://[^/@\s]+@", value)):
        return value
    return f"<hidden {variants.index(value) + 1}>" if len(variants) > 1 else "<hidden>"


def _package_variants(axes: Axes, freezes: Sequence[Freeze]) -> dict[str, list[Entry | str | None]]:
    """By package. None is the package as the freeze has it."""
    variants: dict[str, list[Entry | str | None]] = {}
    for entry in dict.fromkeys(axes.given):
        variants.setdefault(entry.name, []).append(entry)
    reported = {
        entry.name for freeze in freezes for entry in freeze.entries if entry.version or entry.built_at
    }
    for name, picks in variants.items():
        # A fix means little unless the reported version runs beside it.
        if name in reported and all(isinstance(pick, Entry) and pick.origin != "index" for pick in picks):
            picks.insert(0, None)
    for names, pick in ((axes.latest, _LATEST), (axes.without, _WITHOUT)):
        for name in dict.fromkeys(names):
            variants.setdefault(name, [None]).append(pick)
    return variants


def _describe(pick: Entry | str | None, variants: Sequence[Entry | str | None]) -> str | None:
    if not isinstance(pick, Entry):
        return pick
    extras = f"[{','.join(pick.extras)}]" if pick.extras else ""
    if pick.origin == "index":
        return extras + (pick.version or pick.specifier or "any")
    from reprorun.index.settings import without_credentials

    url = pick.url or ""
    if "://" in url and "file://" not in url:
        return extras + without_credentials(url)
    others = [each.url or "" for each in variants if isinstance(each, Entry) and each != pick]
    return extras + _path_end(
        url, 2 if any(_path_end(other, 1) == _path_end(url, 1) for other in others) else 1
    )


def _path_end(url: str, parts: int) -> str:
    """Results get posted, so only as much of a path shows as tells it from the others. A git ref stays whole."""
    path, at, ref = url.partition("@") if url.startswith("git+") else (url, "", "")
    return "/".join(path.rstrip("/").split("/")[-parts:]) + at + ref


def _default_python(freeze: Freeze, repro: Repro, interpreters: Interpreters, notices: list[str]) -> str:
    if stated := freeze.python or repro.python:
        nearest = interpreters.nearest(stated)
        if nearest != stated:
            notices.append(f"The report's Python {stated} is not available, so {nearest} stands in.")
        return nearest
    own = sys.version_info[:2]
    if not repro.requires_python:
        return interpreters.nearest(f"{own[0]}.{own[1]}")
    from reprorun.planning.target import specifier_of

    allowed = specifier_of(repro.requires_python)
    releases = [release for release in interpreters.releases() if not release.pre]
    fitting = [release for release in releases if release.version in allowed]
    if not fitting:
        raise InputError(
            f"no Python satisfies the script's requires-python {repro.requires_python}; give --py"
        )
    return str(min(reversed(fitting), key=lambda release: abs(release.minor[1] - own[1])))
