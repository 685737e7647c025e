"""A running bubblewrap sandbox, whose standard input and output are one socket."""

import contextlib
import os
import signal
import socket
import subprocess
import threading
import weakref
from pathlib import Path

from reprorun.sandbox.engine import OpenChannels, hang_up


class Sandbox:
    def __init__(
        self,
        process: subprocess.Popen[bytes],
        connection: socket.socket,
        cleanup: contextlib.ExitStack,
        channels: OpenChannels,
    ) -> None:
        self._process, self._socket, self._cleanup, self._channels = process, connection, cleanup, channels
        self._closing = threading.Lock()
        self._complaint: str | None = None
        weakref.finalize(self, connection.close)

    def send(self, data: bytes) -> None:
        self._socket.sendall(data)

    def receive(self, size: int) -> bytes:
        try:
            return self._socket.recv(size)
        except ConnectionError:
            return b""

    def stop(self) -> None:
        """Killing bwrap itself would leave the sandbox's first process running."""
        pid = self._process.pid
        if self._process.returncode is None:
            with contextlib.suppress(OSError):
                for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                    os.kill(int(child), signal.SIGKILL)
        self.close()

    def close(self) -> str:
        with self._closing:
            if self._complaint is None:
                assert self._process.stderr
                hang_up(self._socket)
                self._complaint = self._process.stderr.read()[-4096:].decode(errors="replace")
                self._cleanup.close()
                self._channels.forget(self)
            return self._complaint
