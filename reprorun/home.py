"""The user's folders: history, which lasts, and caches, which may be deleted at any time."""

import contextlib
import hashlib
import os
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from reprorun.errors import SetupError

T = TypeVar("T")


def digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic")).hexdigest()[:20]


def write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@dataclass(frozen=True)
class Home:
    data: Path
    cache: Path

    @classmethod
    def locate(cls, root: str | os.PathLike[str] | None = None) -> "Home":
        if root := root or os.environ.get("REPRORUN_HOME"):
            folder = Path(root).expanduser().absolute()
            home = cls(folder, folder / "cache")
        else:
            import platformdirs

            home = cls(platformdirs.user_data_path("reprorun"), platformdirs.user_cache_path("reprorun"))
        try:
            for folder in (home.data, home.cache):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise SetupError(f"{folder} cannot be used ({error.strerror}); set REPRORUN_HOME") from None
        return home

    @property
    def history(self) -> Path:
        return self.data / "history.sqlite3"

    @property
    def id(self) -> str:
        """Random, so that two homes never share a Docker volume."""
        path = self.data / "id"
        if not path.exists():
            proposal = path.with_name(f".id.{os.urandom(6).hex()}")
            proposal.write_text(proposal.suffix[1:])
            with contextlib.suppress(FileExistsError):
                path.hardlink_to(proposal)
            proposal.unlink()
        return path.read_text().strip()

    def path(self, kind: str, key: str) -> Path:
        return self.cache / kind / key

    def recall(self, kind: str, key: str, shape: type[T], max_age: float | None = None) -> T | None:
        """A remembered value, or None when it is missing, damaged or older than `max_age` seconds."""
        path = self.path(kind, key)
        try:
            if max_age is not None and time.time() - path.stat().st_mtime >= max_age:
                return None
            return msgspec.json.decode(path.read_bytes(), type=shape)
        except (OSError, msgspec.DecodeError):
            return None

    def remember(self, kind: str, key: str, value: object) -> None:
        with contextlib.suppress(OSError):  # a full disk costs a cache entry, not the run
            write_atomically(self.path(kind, key), msgspec.json.encode(value))
