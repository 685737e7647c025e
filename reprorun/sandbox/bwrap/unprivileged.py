"""Keeps root's cells from being root on the host.

bwrap maps the sandbox's user to whoever starts it. Even with no capabilities, root still owns the host's device
nodes and the files in /proc, and may change their modes. So root's cells get a namespace that maps them to nobody.
"""

import functools
import os
import subprocess
from pathlib import Path

from reprorun.guest.layout import USER_ID

_NOBODY = 65534
# Root stays mapped, as bwrap must enter root's folders to mount the store. The second shell starts once the maps
# are written, which gives it the right to forbid further namespaces.
_MAP = f"0 0 1\n{USER_ID} {_NOBODY} 1\n"
_HOLD = "echo; read _; exec /bin/sh -c 'echo 0 > /proc/sys/user/max_user_namespaces && echo && read _'"


@functools.cache
def is_needed() -> bool:
    """Root in a namespace that has no other user to offer is an ordinary user of the host."""
    if os.geteuid():
        return False
    ranges = (map(int, line.split()) for line in Path("/proc/self/uid_map").read_text().splitlines())
    return any(first <= _NOBODY < first + count for first, _, count in ranges)


def arguments(namespace: int) -> list[str]:
    """The supervisor uses these capabilities to become the cell's user, before it reads anything."""
    added = (
        word for name in ("CHOWN", "SETGID", "SETUID", "SETPCAP") for word in ("--cap-add", f"CAP_{name}")
    )
    return ["--userns", str(namespace), "--assert-userns-disabled", *added]


def open_namespace() -> int:
    """A file descriptor for bwrap's --userns."""
    command, pipe = ["/usr/bin/unshare", "--user", "/bin/sh", "-c", _HOLD], subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, env={}, bufsize=0
    ) as holder:
        assert holder.stdin
        assert holder.stdout
        if (said := holder.stdout.readline()) == b"\n":
            for name in ("uid_map", "gid_map"):
                Path(f"/proc/{holder.pid}/{name}").write_text(_MAP)
            holder.stdin.write(b"\n")
            if (said := holder.stdout.readline()) == b"\n":
                return os.open(f"/proc/{holder.pid}/ns/user", os.O_RDONLY)
    raise OSError(said.decode(errors="replace").strip())
