"""Small operations on text, most of it a stranger's."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

_JOINERS = "\u200c\u200d"  # invisible, but part of ordinary Persian, Indic and emoji text
_LONGEST_LINE = 240


class _Harmless(dict[int, str]):
    """A table for str.translate that spells out whatever a terminal would act on or hide."""

    def __missing__(self, point: int) -> str:
        char = chr(point)
        safe = char.isprintable() or char in "\n\t" + _JOINERS or unicodedata.category(char) == "Zs"
        self[point] = char if safe else ascii(char)[1:-1]
        return self[point]


def plain(text: str) -> str:
    """Drop colour and cursor sequences, and spell out other control, bidi and surrogate characters."""
    if text.isprintable():
        return text
    if "\x1b" in text:
        text = re.sub(r"\x1b\[[0-?]*[ -/]*[@-~]", "", text)
    return text.replace("\r\n", "\n").replace("\r", "\n").translate(_Harmless())


def one_line(text: str) -> str:
    return plain(text).replace("\n", " ").replace("\t", " ")


def columns(text: str) -> int:
    """How wide a terminal draws this line."""
    if text.isascii():
        return len(text)
    visible = (char for char in text if not unicodedata.combining(char))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in visible)


def shorten(text: str, most: int = _LONGEST_LINE) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def excerpt(text: str, head: int, tail: int) -> str:
    """The first and last lines of a text, each of a readable length."""
    lines = plain(text).strip("\n").split("\n")
    hidden = len(lines) - head - tail
    if hidden > 1:
        lines[head : head + hidden] = [f"[{hidden:,} lines not shown]"]
    return "\n".join(map(shorten, lines))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def listing(items: Iterable[str], word: str = "and", most: int | None = None) -> str:
    """Join as prose does: "a, b and c", or "a, b and 7 more"."""
    parts = list(items)
    if most is not None and len(parts) > most + 1:
        parts[most:] = [f"{len(parts) - most:,} more"]
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def cell_numbers(numbers: Sequence[int]) -> str:
    """As "cell 3" or "cells 1-4, 7", with a count in place of a long list's end."""
    spans: list[list[int]] = []
    for number in sorted(numbers):
        if spans and number == spans[-1][-1] + 1:
            spans[-1].append(number)
        else:
            spans.append([number])
    shown = [f"{span[0]}-{span[-1]}" if len(span) > 2 else ", ".join(map(str, span)) for span in spans[:8]]
    rest = sum(map(len, spans[8:]))
    noun = "cell" if len(numbers) == 1 else "cells"
    return f"{noun} {', '.join(shown)}" + (f" and {rest:,} more" if rest else "")


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.2f}s" if seconds < 10 else f"{seconds:.1f}s"
    return "{}m{:02}s".format(*divmod(round(seconds), 60))


def sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else text + "."
