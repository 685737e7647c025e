"""One keeper's scratch space and leases, and the way that a finished entry enters the store."""

import contextlib
import json
import os
import shutil
import signal
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from reprorun.guest.entries import Lease, Summary, fingerprint, read_summary
from reprorun.guest.layout import MANIFEST, RECORDS, STORE, SUMMARY

# Cells may enter the entries whose names they are told, and list none.
_FOLDER_MODES = {"prefixes": 0o711, "envs": 0o711, "packages": 0o700, "staging": 0o700}
_TURNS = f"{STORE}/staging/turns"


class StoreError(Exception):
    pass


class Session:
    def __init__(self, toolkit: list[str]) -> None:
        for folder, mode in _FOLDER_MODES.items():
            os.makedirs(f"{STORE}/{folder}", exist_ok=True)
            os.chmod(f"{STORE}/{folder}", mode)
        os.close(os.open(_TURNS, os.O_CREAT, 0o600))
        self.tools, self.guest = (f"{STORE}/{entry}" for entry in toolkit)
        self.leases: dict[int, Lease] = {0: Lease()}
        entry = f"staging/{os.urandom(8).hex()}"
        self.hold(0, [*toolkit, entry])
        self.folder = f"{STORE}/{entry}"
        os.mkdir(self.folder)
        self._janitor = ThreadPoolExecutor(2)
        self._failed_uploads: dict[int, OSError] = {}

    def hold(self, lease: int, entries: list[str]) -> list[str]:
        """Keeps entries from being removed until `release`, and returns those that are not there yet."""
        if lease not in self.leases:
            self.leases[lease] = Lease()
        for entry in entries:
            self.leases[lease].share(entry)
        return [entry for entry in entries if read_summary(entry) is None]

    def release(self, lease: int) -> None:
        if lease in self.leases:
            self.leases.pop(lease).release()

    @contextlib.contextmanager
    def turn(self, name: str) -> Iterator[None]:
        """One keeper thread at a time, across runners. Cells cannot open this file, so cannot stall it."""
        with Lease(_TURNS, writable=True) as lease:
            lease.own(name)
            yield

    def append_upload(self, upload: int, data: bytes) -> None:
        try:
            with open(f"{self.folder}/upload-{upload}", "ab") as file:
                file.write(data)
        except OSError as error:
            self._failed_uploads[upload] = error

    def take_upload(self, upload: int, target: str) -> None:
        if upload in self._failed_uploads:
            raise self._failed_uploads.pop(upload)
        os.rename(f"{self.folder}/upload-{upload}", target)

    @contextlib.contextmanager
    def scratch(self) -> Iterator[str]:
        folder = tempfile.mkdtemp(dir=self.folder)
        try:
            yield folder
        finally:  # on some disks removing takes as long as writing, and no cell need wait for it
            self._janitor.submit(shutil.rmtree, folder, ignore_errors=True)

    def remove(self, entry: str) -> None:
        """The rename takes the entry out at once, so nobody sees half of it."""
        with self.scratch() as folder, contextlib.suppress(FileNotFoundError):
            os.rename(f"{STORE}/{entry}", f"{folder}/removed")

    def publish(self, folder: str, entry: str, summary: Summary, files: list[str]) -> None:
        fingerprints = {path: fingerprint(f"{folder}/{path}") for path in files}
        os.makedirs(f"{folder}/{RECORDS}", exist_ok=True)
        write_record(f"{folder}/{MANIFEST}", {"files": fingerprints})
        size = sum(size for size, _ in fingerprints.values())
        write_record(f"{folder}/{SUMMARY}", {**summary, "files": len(files), "bytes": size})
        with self.turn(entry):
            if read_summary(entry) is None:
                self.remove(entry)
                os.rename(folder, f"{STORE}/{entry}")

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(-1, signal.SIGKILL)  # the keeper is process 1 of its own namespace
        self._janitor.shutdown()
        # Renamed first, so that threads still at work can add nothing more.
        os.rename(self.folder, f"{self.folder}-closed")
        shutil.rmtree(f"{self.folder}-closed", ignore_errors=True)


def write_record(path: str, record: Summary) -> None:
    with open(f"{path}.new", "w") as file:
        file.write(json.dumps(record))
    os.rename(f"{path}.new", path)


def plain_files(folder: str) -> list[str]:
    return [
        f"{parent}/{name}"[len(folder) + 1 :]
        for parent, _, names in os.walk(folder)
        for name in names
        if stat.S_ISREG(os.lstat(f"{parent}/{name}").st_mode)
    ]


def run(*argv: str, env: dict[str, str] | None = None, stdin: str = "", timeout: float = 1800) -> str:
    done = subprocess.run(
        argv, env=env or {}, input=stdin, capture_output=True, errors="replace", timeout=timeout, check=False
    )
    if done.returncode:
        raise StoreError(" ".join(done.stderr.split())[-600:] or f"exit status {done.returncode}")
    return done.stdout
