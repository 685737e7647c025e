"""The framing of a sandbox's standard input and output: a kind, a stream number and a payload."""

import struct
from collections.abc import Callable

MESSAGE = 1  # JSON
FILE = 2  # the path of the file that the following DATA frames fill
DATA = 3
START = 4
TERMINAL = 5
RESIZE = 6

CHUNK = 1 << 20
MAX_PAYLOAD = 32 << 20
_HEADER = struct.Struct(">BII")


def pack(kind: int, payload: bytes = b"", stream: int = 0) -> bytes:
    return _HEADER.pack(kind, stream, len(payload)) + payload


def read_exactly(read: Callable[[int], bytes], size: int) -> bytes:
    parts = []
    while size:
        part = read(size)
        if not part:
            raise EOFError
        parts.append(part)
        size -= len(part)
    return b"".join(parts)


def receive(read: Callable[[int], bytes]) -> tuple[int, int, bytes]:
    """The next frame's kind, stream and payload. Raises EOFError when the other side is gone."""
    kind, stream, size = _HEADER.unpack(read_exactly(read, _HEADER.size))
    if size > MAX_PAYLOAD:
        raise EOFError
    return kind, stream, read_exactly(read, size)
