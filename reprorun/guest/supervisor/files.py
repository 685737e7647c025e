"""Files on their way into and out of a cell."""

import os
import stat

from reprorun.guest import frames
from reprorun.guest.entries import fingerprint
from reprorun.guest.layout import IMAGE_ETC, NAME_FILES, SCRATCH
from reprorun.guest.supervisor.wire import receive, send, write_all

MAX_KEPT_FILES = 10_000


def fill_empty_etc() -> None:
    """An engine that cannot give a cell an /etc/hosts gives it an empty /etc instead."""
    if os.path.exists("/etc/passwd"):
        return
    for name in set(os.listdir(IMAGE_ETC)).difference(NAME_FILES, os.listdir("/etc")):
        os.symlink(f"{IMAGE_ETC}/{name}", f"/etc/{name}")
    for name in NAME_FILES.keys() - os.listdir("/etc"):
        write_all(fd := os.open(f"/etc/{name}", os.O_WRONLY | os.O_CREAT, 0o444), NAME_FILES[name].encode())
        os.close(fd)
    os.chmod("/etc", 0o555)


def receive_all() -> dict[str, list[int]]:
    """Writes the job's files, and returns their fingerprints."""
    given = {}
    kind, _, payload = receive()
    while kind == frames.FILE:
        path = os.fsdecode(payload)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o755)
        while (frame := receive())[0] == frames.DATA:
            write_all(fd, frame[2])
        os.close(fd)
        os.utime(path, ns=(0, fingerprint(path)[1] - 10**9))  # so that even an instant rewrite shows
        given[path] = fingerprint(path)
        kind, _, payload = frame
    return given


def _open_plain(path: str) -> int | None:
    """The script may have put a link or a pipe in a file's place."""
    try:
        if stat.S_ISREG(os.lstat(path).st_mode):
            return os.open(path, os.O_RDONLY)
    except OSError:
        pass
    return None


def read_text(path: str, limit: int) -> str:
    fd = _open_plain(path)
    return "" if fd is None else os.read(fd, limit).decode(errors="replace")


def send_written(folder: str, given: dict[str, list[int]]) -> int:
    """Sends the plain files that the script wrote under `folder`. Returns how many were left behind."""
    sent = left = 0
    # A sparse file or many links to one file could otherwise send far more than the folder can hold.
    disk = os.statvfs(folder)
    room = disk.f_blocks * disk.f_frsize
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in ("__pycache__", ".pytest_cache"))
        for path in sorted(f"{parent}/{name}" for name in names):
            fd = _open_plain(path)
            if fd is None:
                left += 1
                continue
            with open(fd, "rb") as file:
                current = fingerprint(path)
                if current == given.get(path):
                    continue
                if sent == MAX_KEPT_FILES or current[0] > room:
                    left += 1
                    continue
                sent, room = sent + 1, room - current[0]
                send(frames.FILE, os.fsencode(os.path.relpath(path, folder)))
                while chunk := file.read(frames.CHUNK):
                    send(frames.DATA, chunk)
    return left


def any_disk_full() -> bool:
    return any(disk.f_bavail == 0 or disk.f_favail == 0 for disk in map(os.statvfs, SCRATCH))
