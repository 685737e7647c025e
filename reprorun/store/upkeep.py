"""What the store and the caches hold, and keeping that within bounds. History is never touched."""

import contextlib
import os
import shutil
import time
from pathlib import Path

from reprorun.home import Home
from reprorun.model.upkeep import Item
from reprorun.sizes import parse_size
from reprorun.store.store import Store

DEFAULT_LIMIT = "40g"
_KINDS = {"prefixes": "interpreters and tools", "packages": "packages", "envs": "environments"}
# On this machine whatever the engine, with one item in each folder or file below them.
_HOST_KINDS = {
    "wheels": "built wheels",
    "archives": "source archives",
    "logs": "build logs",
    **dict.fromkeys(("projects/*", "requirements", "modules", "locks", "drafts", "builds"), "index answers"),
}
# Another runner may be using what it has just put there, and nothing on this side has leases.
_HOST_GRACE_SECONDS = 3600


def size_limit() -> int:
    return parse_size(os.environ.get("REPRORUN_STORE_LIMIT") or DEFAULT_LIMIT, "REPRORUN_STORE_LIMIT")


def _store_items(rows: list[dict[str, object]]) -> list[Item]:
    items = []
    for row in rows:
        folder, _, name = str(row["entry"]).partition("/")
        items.append(Item(_KINDS[folder], name, int(str(row["bytes"])), float(str(row["used"]))))
    return items


def _host_items(home: Home) -> dict[Path, Item]:
    items = {}
    for pattern, kind in _HOST_KINDS.items():
        for path in home.cache.glob(f"{pattern}/*"):
            with contextlib.suppress(OSError):
                files = [each.stat() for each in (path.rglob("*") if path.is_dir() else [path])] or [
                    path.stat()
                ]
                used = max(max(file.st_mtime, file.st_atime) for file in files)
                items[path] = Item(kind, path.name, sum(file.st_size for file in files), used)
    return items


def usage(home: Home, store: Store) -> list[Item]:
    return _store_items(store.call("usage", last_used=store.last_used())) + list(_host_items(home).values())


def prune(home: Home, store: Store, *, before: float = 0, limit: int | None = None) -> list[Item]:
    """Removes what was last used before a time, then the least recently used until the rest fits the limit."""
    if limit is not None:
        total = 0
        for item in sorted(usage(home, store), key=lambda item: -item.used):
            total += item.bytes
            if total > limit:
                before = max(before, item.used + 1e-3)
                break
    if not before:
        return []
    removed = _store_items(store.call("prune", last_used=store.last_used(), before=before))
    for path, item in _host_items(home).items():
        if item.used < min(before, time.time() - _HOST_GRACE_SECONDS):
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(missing_ok=True)
            removed.append(item)
    return removed


def keep_to_limit(home: Home, store: Store) -> None:
    """After a run that stored something. What that run used is still held, so it stays."""
    prune(home, store, limit=size_limit())
