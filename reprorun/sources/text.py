"""Files and standard input, read within the size limit."""

import sys
from pathlib import Path

from reprorun.errors import InputError

TEXT_LIMIT = 16 * 2**20


def read_bytes(source: str | Path) -> bytes:
    """A file's bytes, or standard input's for `-`."""
    try:
        if source == "-":
            data = sys.stdin.buffer.read(TEXT_LIMIT + 1)
        else:
            with open(source, "rb") as stream:
                data = stream.read(TEXT_LIMIT + 1)
    except OSError as error:
        raise unreadable(source, error) from None
    check_size(source, len(data))
    return data


def read_text(source: str | Path) -> str:
    data = read_bytes(source)
    if (text := as_utf8(data)) is not None:
        return text.removeprefix("\ufeff")

    from charset_normalizer import from_bytes

    best = from_bytes(data).best()
    if best is None:
        raise InputError(f"{shown(source)} is not text: give a script, a folder, a saved report or a freeze")
    return str(best)


def as_utf8(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


def check_size(source: str | Path, size: int) -> None:
    if size > TEXT_LIMIT:
        raise InputError(
            f"{shown(source)} is over the limit of {TEXT_LIMIT // 2**20} MiB: cut it to what matters"
        )


def unreadable(source: str | Path, error: OSError) -> InputError:
    return InputError(f"cannot read {shown(source)}: {(error.strerror or str(error)).lower()}")


def shown(source: str | Path) -> str:
    return "standard input" if source == "-" else str(source)
