"""The suite entry that keeps watch on some recorded cells."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from reprorun.api.nightly_private import is_private, is_private_argument, is_private_variable
from reprorun.api.rerun import requirement_text
from reprorun.errors import InputError
from reprorun.history import Recipe
from reprorun.index.settings import without_credentials
from reprorun.model.cell import Options
from reprorun.model.report import Entry
from reprorun.model.result import CellResult
from reprorun.nightly.cells import minor_of
from reprorun.nightly.identity import repository_root

# Their .pth files make them look imported.
_TOOLS = frozenset({"pip", "setuptools", "wheel"})


class Recorded(NamedTuple):
    recipe: Recipe
    result: CellResult


class EntryMaker:
    """`notices` says what was left out, and `secrets` holds the values of the variables that were."""

    def __init__(self, cells: Sequence[Recorded], folder: Path, *, keep_pins: bool) -> None:
        self._cells, self._folder, self._keep_pins = cells, folder.resolve(), keep_pins
        self.notices: list[str] = []
        requests = list(dict.fromkeys(cell.recipe.cell.python for cell in cells))
        minors = Counter(map(minor_of, requests))
        # Two patch releases side by side are what the run was about.
        self._pythons = {p: p if keep_pins or minors[minor_of(p)] > 1 else minor_of(p) for p in requests}
        self._without = list(dict.fromkeys(name for cell in cells for name in _left_out(cell.recipe)))
        self.secrets: list[str] = []
        self._variables = self._public_variables()

    def values(self) -> dict[str, object]:
        """All but its name, script and link."""
        values = {
            "python": list(dict.fromkeys(self._pythons.values())),
            "requirements": list(dict.fromkeys(self._requirements())),
            "without": self._without,
            "env": {name: found[0] if len(found) == 1 else found for name, found in self._variables.items()},
            **self._options(),
            "known": self._known(),
        }
        return {key: value for key, value in values.items() if value or key == "requirements"}

    def _public_variables(self) -> dict[str, list[str | bool]]:
        envs = [cell.recipe.cell.env for cell in self._cells]
        public: dict[str, list[str | bool]] = {}
        for name in dict.fromkeys(name for env in envs for name in env):
            values = [env[name] for env in envs if name in env]
            if any(is_private_variable(name, value) for value in values):
                self.secrets += (value for value in values if len(value) > 5)  # shorter ones occur by chance
                self.notices.append(f"The variable {name} is left out: it holds a secret or a private path.")
            else:
                public[name] = list(dict.fromkeys(env.get(name, False) for env in envs))
        return public

    def _options(self) -> dict[str, object]:
        options = self._cells[0].recipe.options
        # With floating requirements there is no freeze left for these to act on.
        options = replace(options, exact=False, only_needed=False, allow_urls=False)
        for key, words in (("args", options.args), ("expect", [options.expect]), ("check", [options.check])):
            if any(word and (is_private_argument(word) or self._reveals(word)) for word in words):
                raise InputError(
                    f"the run's {key} holds a secret or a private path, which is never written into a suite;"
                    " run it again without"
                )
        values = {key: value for key, value in vars(options).items() if value != getattr(Options, key)}
        if options.memory:
            values["memory"] = f"{options.memory >> 20}m"
        if "timeout" in values and options.timeout == int(options.timeout):
            values["timeout"] = int(options.timeout)
        return {key: list(value) if isinstance(value, tuple) else value for key, value in values.items()}

    def _reveals(self, text: str) -> bool:
        return is_private(text) or any(secret in text for secret in self.secrets)

    def _requirements(self) -> Iterator[str]:
        for recipe, result in self._cells:
            needs = recipe.cell.needs
            named = {entry.name: self._floating(entry) for entry in _asked_for(recipe)}
            named |= {entry.name: self._given(entry) for entry in needs.given}
            named |= {name: name for name in _used(recipe, result, set(named))}
            yield from (text for name, text in named.items() if name not in _left_out(recipe))

    def _floating(self, entry: Entry) -> str:
        return requirement_text(Entry(entry.name, extras=entry.extras))

    def _given(self, entry: Entry) -> str:
        url, name = entry.url or "", self._floating(entry)
        if entry.origin == "index":
            return requirement_text(entry) if self._keep_pins else name
        if "://" in url:
            address = url if "ssh://git@" in url else without_credentials(url)
            if "file://" not in url and "?" not in url and not is_private(address):
                return f"{name} @ {address}"
        elif Path(url).is_relative_to(repository_root(self._folder) or self._folder):
            relative = os.path.relpath(url, self._folder)
            path = relative if relative.startswith("..") else f"./{relative}".removesuffix(".")
            return f"{name} @ {path}" if entry.extras else path
        notice = f"{entry.name} came from a private place outside this project, so the index's stands in."
        self.notices += [notice] * (notice not in self.notices)
        return name

    def _known(self) -> object:
        """One value when all cells fail alike, else a table by cell."""
        by_cells: dict[str, list[str]] = {}
        for recipe, result in self._cells:
            if result.outcome != "setup-error":
                signatures = by_cells.setdefault(", ".join(self._words(recipe)), [])
                if result.failed and (result.signature or "") not in signatures:
                    signatures.append(result.signature or "")
        known = {cells: self._signatures(signatures) for cells, signatures in by_cells.items()}
        if len(set(map(repr, known.values()))) == 1 and not self._without:  # which adds cells of its own
            return next(iter(known.values()))
        return {cells: signatures for cells, signatures in known.items() if signatures}

    def _words(self, recipe: Recipe) -> Iterator[str]:
        cell = recipe.cell
        yield self._pythons[cell.python]
        for name, values in self._variables.items():
            if len(values) > 1:
                yield f"{name}={cell.env[name]}" if name in cell.env else name
        yield from (f"{name}=absent" for name in _left_out(recipe))

    def _signatures(self, signatures: list[str]) -> object:
        if any(not signature or self._reveals(signature) for signature in signatures):
            return True
        return signatures[0] if len(signatures) == 1 else signatures


def _left_out(recipe: Recipe) -> list[str]:
    """By --without. A bisect's ends also keep packages out, but only to differ from each other."""
    return [name for name in recipe.cell.needs.absent if name in recipe.cell.variant]


def _asked_for(recipe: Recipe) -> list[Entry]:
    """A freeze that records all that was installed says nothing about what the script needs."""
    freeze, lock = recipe.cell.needs.freeze, recipe.lock
    entries = freeze.entries if freeze.kind == "request" else ()
    return [
        entry for entry in entries if entry.origin == "index" and (not lock or entry.name in lock.versions)
    ]


def _used(recipe: Recipe, result: CellResult, named: set[str]) -> list[str]:
    """What the script imports, and what else it loaded that none of those would bring along."""
    imported = [each.package for each in recipe.repro.imports]
    if recipe.lock is None:
        return [
            each.package for each in recipe.repro.imports if not each.optional and each.package not in named
        ]
    requires = {package.name: package.requires for package in recipe.lock.packages}
    direct = [name for name in imported if name in requires]
    others = [name for name in (*result.involved, *result.loaded) if name not in _TOOLS]
    brought: set[str] = set()
    pending = [name for root in (*named, *direct, *others) for name in requires.get(root, ())]
    while pending:
        if (name := pending.pop()) not in brought:
            brought.add(name)
            pending += requires.get(name, ())
    roots = [*direct, *(name for name in others if name not in brought)]
    return [name for name in dict.fromkeys(roots) if name not in named]


def slug(name: str) -> str:
    stem = re.sub(r"\.(py|pyw|md|txt|ipynb|html?)$", "", name)
    return re.sub(r"[^A-Za-z0-9_]+", "-", stem).strip("-")[:60] or "repro"
