"""The bubblewrap engine: namespaces on this machine, with no daemon and no root."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys

from reprorun.errors import InputError, SetupError
from reprorun.home import Home
from reprorun.model.lock import Platform
from reprorun.sandbox.bwrap import cgroups, mounts, unprivileged
from reprorun.sandbox.bwrap.binary import find_bwrap
from reprorun.sandbox.bwrap.running import Sandbox
from reprorun.sandbox.engine import Capabilities, Channel, Launch, OpenChannels, hang_up, notable_cpu_features
from reprorun.sandbox.gpus import Device, Gpus


class Bubblewrap:
    def __init__(self, home: Home) -> None:
        if sys.platform != "linux":
            raise SetupError("bubblewrap needs Linux")
        self._home = home
        self._bwrap = find_bwrap(home)
        self._store = home.cache / "store"
        self._store.mkdir(exist_ok=True)
        self._etc = mounts.minimal_etc(home)
        self._cgroups = cgroups.find_delegated()
        self._channels = OpenChannels()
        self.gpus = Gpus(_find_devices)
        with open("/proc/cpuinfo") as cpuinfo:
            features = notable_cpu_features(cpuinfo.read(8192))
        self.capabilities = Capabilities(
            name="bwrap",
            store="bwrap",
            platform=Platform(os.uname().machine, _libc(), features),
            cores=cgroups.usable_cores(),
            memory=cgroups.usable_memory(),
            installs_apt=False,
            has_compiler=all(shutil.which(name, path="/usr/bin") for name in ("gcc", "g++", "make")),
            limits_memory=self._cgroups is not None,
        )

    def start(self, launch: Launch) -> Channel:
        if launch.apt:
            raise InputError("--apt needs Docker: bubblewrap uses this machine's own system libraries")
        try:
            return self._channels.start(lambda: self._start(launch))
        except OSError as error:
            raise SetupError(f"bubblewrap could not be started ({error}); run `reprorun doctor`") from None

    def _start(self, launch: Launch) -> Channel:
        with contextlib.ExitStack() as cleanup:
            cgroup = None
            if self._cgroups and launch.memory:
                cgroup = cleanup.enter_context(self._cgroups.limited(launch.memory))
            arguments = mounts.arguments(launch, self._store, self._etc, cgroup)
            fds, slirp = [], None
            if demoted := unprivileged.is_needed() and not launch.writes_store:
                fds.append(unprivileged.open_namespace())
                cleanup.callback(os.close, fds[0])
            arguments += unprivileged.arguments(fds[0]) if demoted else mounts.OWN_USERS
            if launch.network:
                from reprorun.sandbox.bwrap.network import Slirp

                slirp = cleanup.enter_context(Slirp(self._home))
                arguments += slirp.arguments
                fds += slirp.fds
            ours, theirs = socket.socketpair()
            with theirs:
                process = subprocess.Popen(
                    [*(cgroup.entering if cgroup else ()), self._bwrap, *arguments, *launch.argv],
                    stdin=theirs.fileno(),
                    stdout=theirs.fileno(),
                    stderr=subprocess.PIPE,
                    pass_fds=fds,
                    env={},
                    start_new_session=True,
                )
            cleanup.enter_context(process)
            cleanup.callback(hang_up, ours)
            if slirp:
                slirp.connect()
            return Sandbox(process, ours, cleanup.pop_all(), self._channels)

    def close(self) -> None:
        self.gpus.close()
        self._channels.close()

    def remove_store(self) -> None:
        shutil.rmtree(self._store, ignore_errors=True)


def _find_devices() -> list[Device]:
    from reprorun.sandbox.bwrap.nvidia import find_devices

    return find_devices()


def _libc() -> str:
    with contextlib.suppress(ValueError, OSError):
        if libc := os.confstr("CS_GNU_LIBC_VERSION"):
            return libc
    raise SetupError("bubblewrap cells use this machine's C library, which must be glibc; use Docker")
