"""Reads what the probe noted inside the cell. A script can write there too, so nothing is assumed of it."""

import ast
from dataclasses import dataclass, field

import msgspec

_MAX_LINE = 1 << 20
_MAX_CHAINS = 20


@dataclass(frozen=True)
class Raised:
    type: str
    message: str = ""
    frames: tuple[tuple[str, str, int], ...] = ()  # file, function and line; the innermost is last
    output: str = ""  # the end of what a failed subprocess wrote, when that was captured


Chain = tuple[Raised, ...]  # an uncaught exception, then its causes


@dataclass
class Notes:
    chains: list[Chain] = field(default_factory=list)  # under pytest, one for each failed test
    child: Chain = ()  # the last that ended a Python child
    check: str | None = None  # "true", "false", or what evaluating it raised
    loaded: tuple[str, ...] = ()
    uncompiled: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)  # modules and distributions that were looked for in vain
    remarks: list[str] = field(default_factory=list)


def read_notes(text: str) -> Notes:
    notes = Notes()
    lists = {
        "uncompiled": notes.uncompiled,
        "missed": notes.missed,
        "remark": notes.remarks,
    }
    for line in text.splitlines():
        try:
            kind, value = ast.literal_eval(line[:_MAX_LINE])
            if kind in lists:
                lists[kind].append(msgspec.convert(value, str))
            elif kind == "exception" and value and len(notes.chains) < _MAX_CHAINS:
                notes.chains.append(msgspec.convert(value, Chain))
            elif kind == "child":
                notes.child = msgspec.convert(value, Chain)
            elif kind == "check":
                notes.check = msgspec.convert(value, str)
            elif kind == "loaded":
                notes.loaded = msgspec.convert(value, tuple[str, ...])
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError, msgspec.ValidationError):
            continue
    return notes
