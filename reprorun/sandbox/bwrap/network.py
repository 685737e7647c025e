"""--network on bubblewrap: a user-mode network stack, so the host's loopback stays out of reach."""

import contextlib
import fcntl
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

from reprorun import conda
from reprorun.errors import SetupError
from reprorun.home import Home

_NS_GET_USERNS = 0xB701


class Slirp(contextlib.ExitStack):
    """Give bwrap `arguments` and `fds`, then `connect`. slirp4netns ends with this context, or with us."""

    def __init__(self, home: Home) -> None:
        super().__init__()
        self._program = shutil.which("slirp4netns") or conda.host_program(home, "slirp4netns", "slirp4netns")
        self._info, self._info_for_bwrap = os.pipe()
        self.fds = (self._info_for_bwrap,)
        self.arguments = ["--info-fd", str(self._info_for_bwrap)]

    def connect(self) -> None:
        os.close(self._info_for_bwrap)
        with open(self._info) as info:
            pid = json.loads(info.read() or "{}").get("child-pid")
        if pid is None:
            return  # bwrap failed, and its own complaint is the one to show
        # bwrap reports before it sets its loopback up, and dies if slirp4netns has done that first.
        while "127.0.0.1" not in Path(f"/proc/{pid}/net/fib_trie").read_text():
            time.sleep(0.002)
        network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
        # The sandbox moves on into a nested user namespace, so ask the kernel which one owns its network.
        owner = fcntl.ioctl(network, _NS_GET_USERNS)
        ready, ready_for_slirp = os.pipe()
        exit_for_slirp, keep_alive = os.pipe()
        theirs = (network, owner, ready_for_slirp, exit_for_slirp)
        process = subprocess.Popen(
            [
                self._program,
                *("--configure", "--mtu=65520", "--disable-host-loopback", "--enable-seccomp"),
                *(f"--ready-fd={ready_for_slirp}", f"--exit-fd={exit_for_slirp}"),
                *(
                    f"--userns-path=/proc/self/fd/{owner}",
                    "--netns-type=path",
                    f"/proc/self/fd/{network}",
                    "tap0",
                ),
            ],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            pass_fds=theirs,
            start_new_session=True,
        )
        self.enter_context(process)
        self.callback(os.close, keep_alive)
        for fd in theirs:
            os.close(fd)
        with open(ready, "rb") as pipe:
            if not pipe.read(1):
                complaint = " ".join(process.communicate()[1].decode(errors="replace").split())[-300:]
                raise SetupError(f"--network needs slirp4netns and access to /dev/net/tun: {complaint}")
