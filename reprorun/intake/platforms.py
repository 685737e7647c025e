"""The Python and the platform that a report states."""

import re


def python_of_wheels(text: str) -> str | None:
    found = re.search(r"-cp3(\d\d?)-cp3", text)
    return f"3.{found[1]}" if found else None
