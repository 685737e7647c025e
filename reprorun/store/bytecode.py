"""Remembers which modules cells had to compile, so that they get bytecode before their next use."""

import re
import threading
from collections.abc import Iterable, Mapping

from reprorun.guest.layout import STORE
from reprorun.home import Home, digest
from reprorun.store.contents import Contents

_OURS = ""  # stands for the standard library and the probe, which every environment has


class Uncompiled:
    def __init__(self, home: Home, store: str) -> None:
        self._home, self._store = home, store
        self._changing = threading.Lock()

    def note(self, contents: Contents, paths: Iterable[str], owners: Mapping[str, list[str]]) -> None:
        found: dict[str, set[str]] = {}
        for path in paths:
            if match := re.fullmatch(
                rf"{STORE}/(?:envs/.*?/site-packages/(([^/]+).*)|prefixes/[^/]+/(.+))", path
            ):
                for owner in owners.get(match[2], [_OURS]):
                    found.setdefault(owner, set()).add(
                        f"site/{match[1]}" if match[1] else f"prefix/{match[3]}"
                    )
        if found:
            with self._changing:
                pending = self._read("uncompiled", contents)
                refused = self._read("uncompilable", contents)
                names = _entries_by_name(contents)
                for owner, modules in found.items():
                    if wanted := modules - refused.get(names.get(owner, _OURS), set()):
                        pending.setdefault(owner, set()).update(wanted)
                self._write("uncompiled", contents, pending)

    def take(self, contents: Contents) -> dict[str, set[str]]:
        """The modules, by package, that this environment may have. They are then no longer pending."""
        with self._changing:
            pending = self._read("uncompiled", contents)
            taken = {name: pending.pop(name) for name in _entries_by_name(contents) if name in pending}
            if taken:
                self._write("uncompiled", contents, pending)
            return taken

    def refuse(self, contents: Contents, taken: dict[str, set[str]], modules: Iterable[str]) -> None:
        """A module that warns when compiled always will, so it is not asked for again."""
        if failed := set(modules):
            with self._changing:
                refused, names = self._read("uncompilable", contents), _entries_by_name(contents)
                for owner, asked in taken.items():
                    refused.setdefault(names[owner], set()).update(asked & failed)
                self._write("uncompilable", contents, refused)

    def _read(self, kind: str, contents: Contents) -> dict[str, set[str]]:
        return self._home.recall(kind, self._key(contents), dict[str, set[str]]) or {}

    def _write(self, kind: str, contents: Contents, modules: dict[str, set[str]]) -> None:
        self._home.remember(
            kind, self._key(contents), {key: found for key, found in modules.items() if found}
        )

    def _key(self, contents: Contents) -> str:
        return digest(self._store, contents.interpreter.prefix.name)


def _entries_by_name(contents: Contents) -> dict[str, str]:
    return {_OURS: _OURS} | {wheel.name: entry for entry, wheel in contents.packages.items()}
