"""A container's standard streams, over the daemon's attach connection."""

import struct
import threading
import weakref
from collections.abc import Callable
from typing import Any

from reprorun.guest.frames import read_exactly
from reprorun.sandbox.engine import Channel, hang_up

_STDOUT = 1
_HEADER = struct.Struct(">BxxxI")


class Attached:
    def __init__(self, stream: Any, remove: Callable[[], None], closed: Callable[[Channel], None]) -> None:
        self._socket = getattr(stream, "_sock", stream)  # a plain socket comes wrapped; TLS and ssh do not
        self._socket.settimeout(None)
        self._remove, self._closed = remove, closed
        self._unread, self._is_open = 0, True
        weakref.finalize(self, _close, stream, self._socket)
        self._stderr = b""
        self._closing = threading.Lock()

    def send(self, data: bytes) -> None:
        try:
            self._socket.sendall(data)
        except OSError:
            raise BrokenPipeError from None

    def receive(self, size: int) -> bytes:
        try:
            while not self._unread:
                source, length = _HEADER.unpack(read_exactly(self._socket.recv, _HEADER.size))
                if source == _STDOUT:
                    self._unread = length
                else:
                    self._stderr = (self._stderr + read_exactly(self._socket.recv, length))[-4096:]
            data: bytes = self._socket.recv(min(size, self._unread))
        except (EOFError, OSError):
            return b""
        self._unread -= len(data)
        return data

    def stop(self) -> None:
        self._remove()
        self.close()

    def close(self) -> str:
        with self._closing:
            if self._is_open:
                self._is_open = False
                hang_up(self._socket)
                self._closed(self)
        return self._stderr.decode(errors="replace")


def _close(*layers: Any) -> None:
    for layer in layers:
        layer.close()
