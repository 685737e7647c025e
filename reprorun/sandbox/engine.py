"""What an engine must do: start a confined process that talks over its standard streams."""

import contextlib
import os
import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from reprorun.errors import CancelledError
from reprorun.model.lock import Platform
from reprorun.sandbox.gpus import Device, Gpus

_NOTABLE_CPU_FEATURES = (
    *("sse4_2", "avx", "avx2", "fma", "avx512f", "avx512_vnni", "avx512_bf16", "amx_tile"),
    *("asimd", "sve", "sve2", "bf16"),
)


@dataclass(frozen=True)
class Capabilities:
    name: str
    store: str  # identifies the store that its sandboxes mount
    platform: Platform
    cores: int
    memory: int
    installs_apt: bool
    has_compiler: bool  # without any apt package
    limits_memory: bool  # in the kernel; otherwise the supervisor polls
    hides_host_loopback: bool = True  # under --network; Docker Desktop forwards host.docker.internal to it


@dataclass(frozen=True)
class Launch:
    argv: tuple[str, ...]
    writes_store: bool = False  # only for steps that run no package code
    entries: tuple[str, ...] = ()  # the store entries that a cell needs to see
    memory: int | None = None
    network: bool = False
    apt: tuple[str, ...] = ()
    device: Device | None = None

    @property
    def scratch_bytes(self) -> int:
        """Files count as memory. At half the limit, a script that fills one folder meets a full disk first."""
        return (self.memory or 1 << 30) // 2


class Channel(Protocol):
    """A running sandbox. Its first process ends when its input closes, and all others with it."""

    def send(self, data: bytes) -> None:
        """Raises OSError when the sandbox is gone."""

    def receive(self, size: int) -> bytes:
        """Up to `size` bytes of standard output; none when the sandbox is gone."""

    def stop(self) -> None:
        """Ends the sandbox at once. Any thread may call this."""

    def close(self) -> str:
        """Closes its input, and returns the end of its standard error."""


class Engine(Protocol):
    capabilities: Capabilities
    gpus: Gpus

    def start(self, launch: Launch) -> Channel: ...

    def close(self) -> None:
        """Ends every sandbox, waits until they are gone, and refuses new ones."""

    def remove_store(self) -> None: ...


class OpenChannels:
    """An engine's running sandboxes, so that Ctrl-C can end them all, even those just starting."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._channels: set[Channel] = set()
        self._starting = 0
        self._closed = False

    def start(self, start: Callable[[], Channel]) -> Channel:
        with self._changed:
            if self._closed:
                raise CancelledError
            self._starting += 1
        channel = None
        try:
            channel = start()
        finally:
            with self._changed:
                if channel:
                    self._channels.add(channel)
                self._starting -= 1
                self._changed.notify_all()
        return channel

    def forget(self, channel: Channel) -> None:
        with self._changed:
            self._channels.discard(channel)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.wait_for(lambda: not self._starting)
            channels = list(self._channels)
        for channel in channels:
            channel.stop()


def hang_up(connection: socket.socket) -> None:
    """Closing is left until no thread holds the channel, or one might read from whatever gets its number next."""
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def notable_cpu_features(cpuinfo: str) -> tuple[str, ...]:
    """Those that numerical libraries choose their code by."""
    lines = (line for line in cpuinfo.splitlines() if line.startswith(("flags", "Features")))
    present = next(lines, "").split()
    return tuple(feature for feature in _NOTABLE_CPU_FEATURES if feature in present)


def is_running(pid: int) -> bool:
    """Tells a live runner's leftovers from a dead one's."""
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True
