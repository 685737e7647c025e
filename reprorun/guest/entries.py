"""Reading store entries: their leases, their summaries, and whether their files are intact."""

import fcntl
import json
import os
import struct
import zlib

from reprorun.guest.layout import LEASES, MANIFEST, RECORDS, STORE, SUMMARY, in_environment

TYPE_CHECKING = False  # importing typing would cost every cell 2 ms
if TYPE_CHECKING:
    from typing import Any

Summary = dict[str, "Any"]


class Lease:
    """Locks on store entries, each one byte of a single file. The kernel drops them when their holder dies.

    An entry in use is held shared. Changing or removing it needs it exclusively.
    """

    def __init__(self, path: str = LEASES, *, writable: bool = False) -> None:
        self._fd = os.open(path, os.O_RDWR if writable else os.O_RDONLY)

    def share(self, entry: str) -> None:
        self._lock(entry, fcntl.F_RDLCK, fcntl.F_OFD_SETLKW)

    def own(self, entry: str) -> None:
        self._lock(entry, fcntl.F_WRLCK, fcntl.F_OFD_SETLKW)

    def try_own(self, entry: str) -> bool:
        try:
            self._lock(entry, fcntl.F_WRLCK, fcntl.F_OFD_SETLK)
        except BlockingIOError:
            return False
        return True

    def release(self) -> None:
        os.close(self._fd)

    def __enter__(self) -> "Lease":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def _lock(self, entry: str, kind: int, command: int) -> None:
        offset = zlib.crc32(entry.encode()) << 24 | zlib.adler32(entry.encode()) & 0xFFFFFF
        fcntl.fcntl(self._fd, command, struct.pack("hhqqi4x", kind, os.SEEK_SET, offset, 1, 0))


def read_record(path: str) -> Summary | None:
    try:
        with open(path, "rb") as file:
            record: Summary = json.load(file)
    except (OSError, ValueError):
        return None
    return record


def read_summary(entry: str) -> Summary | None:
    return read_record(f"{STORE}/{entry}/{SUMMARY}")


def fingerprint(path: str) -> list[int]:
    status = os.lstat(path)
    return [status.st_size, status.st_mtime_ns]


def _intact(path: str, expected: list[int]) -> bool:
    try:
        return fingerprint(path) == expected
    except OSError:
        return False


def find_damage(environment: str, summary: Summary) -> list[str]:
    """The entries behind an environment whose files changed after they were stored."""
    damaged = []
    root, shared = f"{STORE}/{environment}", set(summary["shared"])
    for package in summary["packages"]:
        manifest = read_record(f"{root}/{RECORDS}/{os.path.basename(package)}")
        if manifest is None or not all(
            _intact(f"{root}/{in_environment(path, summary['site'])}", expected)
            for path, expected in manifest["files"].items()
            if path not in shared
        ):
            damaged.append(package)
    prefix = f"{STORE}/{summary['interpreter']}"
    manifest = read_record(f"{prefix}/{MANIFEST}")
    if manifest is None or not all(_intact(f"{prefix}/{p}", e) for p, e in manifest["files"].items()):
        damaged.append(summary["interpreter"])
    if not all(os.path.exists(f"{root}/{path}") for path in ("pyvenv.cfg", "bin/python")):
        damaged.append(environment)
    return damaged
