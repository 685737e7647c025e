"""Sizes as users write and read them."""

import re

from reprorun.errors import InputError


def show_size(size: float) -> str:
    return f"{size / 2**30:.1f} GiB" if size >= 2**30 else f"{size / 2**20:.1f} MiB"


def parse_size(text: str, what: str) -> int:
    """Units are binary, as Docker's are: 2g, 2GB and 2GiB are the same."""
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])i?)?b?", text.strip().lower())
    if not found:
        raise InputError(f"{what} {text!r} is not a size; write it like 512m or 2g")
    return int(float(found[1]) * 1024 ** " kmgt".index(found[2] or " "))
