"""The supervisor's end of the connection to the runner."""

import os

from reprorun.guest import frames
from reprorun.guest.entries import Summary

Job = Summary  # a JSON object


def receive() -> tuple[int, int, bytes]:
    return frames.receive(lambda size: os.read(0, size))


def write_all(fd: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        view = view[os.write(fd, view) :]


def send(kind: int, payload: bytes) -> None:
    write_all(1, frames.pack(kind, payload))
