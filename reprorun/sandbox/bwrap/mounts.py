"""What a bubblewrap sandbox can see."""

import os
from collections.abc import Iterator
from pathlib import Path

from reprorun.guest.layout import HOME, LEASES, NAME_FILES, SCRATCH, STORE, USER_ID
from reprorun.home import Home, digest, write_atomically
from reprorun.sandbox.bwrap.cgroups import Cgroup
from reprorun.sandbox.engine import Launch

OWN_USERS = ("--unshare-user", "--disable-userns", "--uid", str(USER_ID), "--gid", str(USER_ID))
NAMESPACES = (
    *("--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"),
    *("--unshare-cgroup-try", "--cap-drop", "ALL", "--new-session", "--as-pid-1"),
    *("--hostname", "reprorun"),
)
_OWN_ETC = {
    "passwd": f"root:x:0:0::/root:/bin/sh\nrepro:x:{USER_ID}:{USER_ID}::{HOME}:/bin/bash\n",
    "group": f"root:x:0:\nrepro:x:{USER_ID}:\nnogroup:x:65534:\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
    **NAME_FILES,
}
# What programs under /usr need, and what tells nothing about the user.
_HOST_ETC = ("alternatives", "ld.so.cache", "os-release", "fonts", "protocols", "services", "mime.types")


def minimal_etc(home: Home) -> Path:
    folder = home.path("etc", digest(_OWN_ETC))
    for name, text in _OWN_ETC.items():
        if not (folder / name).exists():
            write_atomically(folder / name, text.encode())
            (folder / name).chmod(0o644)
    return folder


def system() -> list[str]:
    arguments = ["--ro-bind", "/usr", "/usr", "--proc", "/proc", "--dev", "/dev"]
    for path in ("/bin", "/sbin", "/lib", "/lib64"):
        if os.path.islink(path):
            arguments += ["--symlink", os.readlink(path), path]
        else:
            arguments += ["--ro-bind-try", path, path]
    return arguments


def arguments(launch: Launch, store: Path, etc: Path, cgroup: Cgroup | None) -> list[str]:
    found = [*NAMESPACES, *system(), "--setenv", "PATH", "/usr/bin:/bin", "--chdir", "/"]
    # Locally installed software, and whatever was left beside it, is not part of a plain system.
    hidden = [path for path in ("/usr/local", "/usr/src") if os.path.isdir(path) and not os.path.islink(path)]
    for path in hidden:
        found += ["--size", "4096", "--tmpfs", path]
    for name in _OWN_ETC:
        found += ["--ro-bind", str(etc / name), f"/etc/{name}"]
    for path in (*(f"/etc/{name}" for name in _HOST_ETC), "/sys/devices/system/cpu"):
        found += ["--ro-bind-try", path, path]
    for path in SCRATCH:
        found += ["--size", str(launch.scratch_bytes), "--tmpfs", path]
    if launch.writes_store:
        found += ["--bind", str(store), STORE]
    else:
        for entry in (*launch.entries, os.path.basename(LEASES)):
            found += ["--ro-bind-try", str(store / entry), f"{STORE}/{entry}"]
    for folder, path in cgroup.views if cgroup else ():
        found += ["--ro-bind", str(folder), path]
    if launch.device:
        from reprorun.sandbox.bwrap.nvidia import passthrough

        found += passthrough(launch.device, hidden)
    return [
        *_with_open_parents(found),
        *(word for path in (*hidden, "/dev", "/") for word in ("--remount-ro", path)),
    ]


def _with_open_parents(words: list[str]) -> Iterator[str]:
    """Left to itself, bwrap makes the folders above a bind for its own user only."""
    for position, word in enumerate(words):
        if word in ("--ro-bind", "--ro-bind-try", "--dev-bind"):
            yield from ("--dir", os.path.dirname(words[position + 2]))
        yield word
