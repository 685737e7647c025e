"""Opens the network on first use, so that a warm run never even imports an HTTP library."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from reprorun.home import Home, digest
from reprorun.index.settings import read_settings
from reprorun.model.lock import Package
from reprorun.once import Once
from reprorun.retrying import patiently

if TYPE_CHECKING:
    from reprorun.index.checkouts import Snapshot
    from reprorun.index.client import Index
    from reprorun.index.http import Http


class IndexAccess:
    def __init__(self, home: Home, *, refresh: bool = False) -> None:
        self.home, self.refresh = home, refresh
        self.settings = read_settings()
        self.cancelled = threading.Event()
        self._http: Once[Http] = Once()
        self._indexes: Once[Index] = Once()
        self._fetched: Once[Path] = Once()
        self._snapshots: Once[Snapshot] = Once()

    @property
    def http(self) -> "Http":
        from reprorun.index.http import Http

        return self._http.get(None, lambda: Http(self.settings, self.cancelled))

    def index(self, foreign_indexes: tuple[str, ...] = (), foreign_links: tuple[str, ...] = ()) -> "Index":
        from reprorun.index.client import Index

        def create() -> Index:
            foreign = {"foreign_indexes": foreign_indexes, "foreign_links": foreign_links}
            return Index(self.home, self.settings, self.http, refresh=self.refresh, **foreign)

        return self._indexes.get((foreign_indexes, foreign_links), create)

    def stream(self, package: Package, write: Callable[[bytes], object]) -> str:
        return self.http.download(package.url, package.sha256, write, foreign=package.foreign)

    def fetch(self, package: Package) -> Path:
        """A copy on this machine, for a source archive that must be looked into."""
        from reprorun.index.http import local_path

        if (path := local_path(package.url)) and not package.foreign:
            return path
        path = self.home.path("archives", digest(package.sha256 or package.url)) / package.filename

        def download() -> Path:
            import tempfile

            if not (path.exists() and (package.sha256 or package.uploaded)):
                path.parent.mkdir(parents=True, exist_ok=True)
                with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                    with Path(folder, "partial").open("wb") as file:
                        self.stream(package, file.write)
                    Path(folder, "partial").rename(path)
            return path

        return self._fetched.get(path, lambda: patiently(download))

    def adopt(self, source: Path, snapshot: "Snapshot") -> None:
        """For a snapshot that another machine took."""
        self._snapshots.get((source, False), lambda: snapshot)

    def snapshot(self, source: Path | str, *, foreign: bool) -> "Snapshot":
        """Taken once, so that every cell of a run gets the same code."""
        from reprorun.index import checkouts

        def take() -> "Snapshot":
            cache = self.home.cache / "archives"
            cache.mkdir(exist_ok=True)
            if isinstance(source, Path):
                return checkouts.snapshot_folder(source, cache)
            return checkouts.snapshot_url(source, cache, foreign=foreign)

        return self._snapshots.get((source, foreign), lambda: patiently(take))
