"""Turns tasks into batches that hold nothing of the client's disk, and back into tasks on a worker."""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from reprorun.cluster.messages import Batch, Blob, Cargo, Order, Parcel
from reprorun.cluster.shelf import Shelf
from reprorun.home import digest, write_atomically
from reprorun.index.access import IndexAccess
from reprorun.index.checkouts import Snapshot
from reprorun.index.http import local_path
from reprorun.model.cell import Needs
from reprorun.model.lock import Lock
from reprorun.model.report import Entry, Repro
from reprorun.model.task import Task
from reprorun.once import Once

# Beyond this many cells, installing their environment once more costs less than leaving workers idle.
MOST_TOGETHER = 50


def group(tasks: Sequence[Task]) -> list[list[Task]]:
    """By environment, and by what a worker must offer."""
    groups: dict[str, list[Task]] = {}
    for task in tasks:
        options = task.options
        key = digest(task.cell.python, task.cell.needs, task.lock, options.apt, options.gpus, options.network)
        groups.setdefault(key, []).append(task)
    return [
        together[start : start + MOST_TOGETHER]
        for together in groups.values()
        for start in range(0, len(together), MOST_TOGETHER)
    ]


class Packer:
    def __init__(self, order: Order, shelf: Shelf, access: IndexAccess) -> None:
        self._order, self._shelf, self._access = order, shelf, access
        self._repros: Once[Blob] = Once()

    def pack(self, tasks: Sequence[Task]) -> Batch:
        needs, lock = tasks[0].cell.needs, tasks[0].lock
        cargo: dict[str, Cargo] = {}
        given = tuple(self._load(entry, cargo) for entry in (() if lock else needs.given))
        for package in lock.packages if lock else ():
            if (path := local_path(package.url)) and not package.foreign and path.is_file():
                cargo[package.url] = Cargo(path.name, self._shelf.put_file(path))
        parcels = tuple(
            Parcel(t.number, self._repro(t.repro), replace(t.cell, needs=Needs()), t.options, bool(t.keep))
            for t in tasks
        )
        needs = needs if lock else replace(needs, given=given)
        return Batch(str(tasks[0].number), self._order, needs, lock, cargo, parcels)

    def _load(self, entry: Entry, cargo: dict[str, Cargo]) -> Entry:
        """A repository is cloned here too, with this user's credentials, and once for all the workers."""
        url = entry.url or ""
        if entry.origin == "index" or (entry.origin != "vcs" and "://" in url):
            return entry
        if entry.origin != "vcs" and not Path(url).is_dir():
            address = Path(url).absolute().as_uri()
            cargo[address] = Cargo(Path(url).name, self._shelf.put_file(Path(url)))
            return replace(entry, url=address)
        taken = self._access.snapshot(url if entry.origin == "vcs" else Path(url), foreign=False)
        blob, address = self._shelf.put_file(taken.archive), taken.archive.as_uri()
        cargo[address] = Cargo(taken.archive.name, blob, True, taken.revision, taken.version, taken.origin)
        return replace(entry, origin="local", url=address)

    def _repro(self, repro: Repro) -> Blob:
        return self._repros.get(id(repro), lambda: self._shelf.put(io.BytesIO(msgspec.msgpack.encode(repro))))


class Unpacker:
    def __init__(self, shelf: Shelf, access: IndexAccess) -> None:
        self._shelf, self._access = shelf, access
        self._repros: Once[Repro] = Once()

    def unpack(self, batch: Batch, keep: Path) -> list[Task]:
        places = {url: self._unload(cargo) for url, cargo in batch.cargo.items()}
        given = tuple(
            replace(entry, url=str(places[entry.url])) if entry.url in places else entry
            for entry in batch.needs.given
        )
        needs = replace(batch.needs, given=given)
        lock = self.settle(batch.lock, batch.cargo)
        return [
            Task(
                parcel.number,
                self._repro(parcel.repro),
                replace(parcel.cell, needs=needs),
                parcel.options,
                str(keep / str(parcel.number)) if parcel.keep else None,
                lock,
            )
            for parcel in batch.parcels
        ]

    def for_client(self, batch: Batch, lock: Lock | None) -> tuple[Lock | None, dict[str, Cargo]]:
        """A recorded lock must run again anywhere, so the copies that it names in this worker's cache go with it."""
        lock = _moved(lock, {self._path(cargo).as_uri(): url for url, cargo in batch.cargo.items()})
        cache = self._access.home.cache
        copies = {
            package.url: Cargo(path.name, self._shelf.put_file(path))
            for package in (lock.packages if lock else ())
            if package.url not in batch.cargo
            and (path := local_path(package.url))
            and path.is_relative_to(cache)
        }
        return lock, copies

    def settle(self, lock: Lock | None, cargo: dict[str, Cargo]) -> Lock | None:
        """The same lock, with the other side's files on this machine."""
        return _moved(lock, {url: self._unload(each).as_uri() for url, each in cargo.items()})

    def _repro(self, blob: Blob) -> Repro:
        return self._repros.get(
            blob, lambda: msgspec.msgpack.decode(b"".join(self._shelf.get(blob)), type=Repro)
        )

    def _path(self, cargo: Cargo) -> Path:
        return self._access.home.path("archives", digest(cargo)) / Path(cargo.filename).name

    def _unload(self, cargo: Cargo) -> Path:
        """Returns what stands in for the client's path."""
        path = self._path(cargo)
        if not path.exists():
            write_atomically(path, b"".join(self._shelf.get(cargo.blob)))
        if not cargo.is_snapshot:
            return path
        snapshot = Snapshot(path, cargo.blob.sha256, cargo.revision, cargo.version, cargo.origin)
        self._access.adopt(path.parent, snapshot)
        return path.parent


def _moved(lock: Lock | None, urls: dict[str, str]) -> Lock | None:
    if not (lock and urls):
        return lock
    packages = (replace(package, url=urls.get(package.url, package.url)) for package in lock.packages)
    return replace(lock, packages=tuple(packages))
