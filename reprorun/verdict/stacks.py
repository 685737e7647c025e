"""Finds tracebacks, crash dumps and warnings in what a script printed."""

import re
from dataclasses import dataclass

from reprorun.verdict.notes import Raised

_TRACEBACK = "Traceback (most recent call last):"
_FATAL = "Fatal Python error: "
_CHAINED = ("During handling of the above exception", "The above exception was the direct cause")
_DUMP_LINE = r"$|\s|Current thread|Thread 0x|Stack \(|Python runtime state|Extension modules|<Cannot|Garbage"
_LONGEST_CYCLE = 8
_MAX_WARNINGS = 200


@dataclass(frozen=True)
class Crash:
    """What faulthandler, or the interpreter's own fatal error, printed."""

    cause: str  # "Segmentation fault"
    frames: tuple[tuple[str, str, int], ...]  # the innermost is last
    text: str


def last_traceback(stderr: str) -> str | None:
    """With the exceptions that it is chained to. Those of other threads, and ignored ones, do not count."""
    lines = stderr.splitlines()
    start, end = None, len(lines)
    for at in reversed(range(len(lines))):
        if not lines[at].endswith(_TRACEBACK) or lines[at].lstrip().startswith(("Original", "|")):
            continue
        before = [line.strip(" |") for line in lines[max(0, at - 2) : at]]
        if before and before[-1].startswith(("Exception ignored", "Exception in thread", "Error in atexit")):
            end = at - 1
            continue
        start = at
        if not any(line.startswith(_CHAINED) for line in before):
            break
    return None if start is None else "\n".join(lines[start:end])


def parse_traceback(text: str) -> tuple[Raised, ...]:
    """The last exception, then those that it is chained to."""
    chain = []
    for block in re.split(rf"(?m)^{re.escape(_TRACEBACK)}$", text)[1:]:
        found = re.search(r"(?m)^(?:[\w<>]+\.)*(\w+)(?:: ?(.*)|$)", block)
        if found:
            frames = re.findall(r'(?m)^  File "(.*)", line (\d+)(?:, in (.*))?$', block[: found.start()])
            message = block[found.start(2) :].split("\n\n")[0] if found[2] is not None else ""
            located = tuple((file, name or "<module>", int(line)) for file, line, name in frames)
            chain.append(Raised(found[1], message.strip(), located))
    return tuple(reversed(chain))


def thread_exception(stderr: str) -> Raised | None:
    start = stderr.find("Exception in thread ")
    chain = (
        parse_traceback(stderr[start : start + 20_000].split("\nException in thread ")[0])
        if start >= 0
        else ()
    )
    return chain[-1] if chain else None


def last_crash(stderr: str) -> Crash | None:
    start = stderr.rfind(_FATAL)
    if start < 0:
        return None
    # Py_FatalError prints its own reason and stack, and may be followed by faulthandler's for the abort.
    earlier = stderr.rfind(_FATAL, 0, start)
    if (
        earlier >= 0
        and stderr.startswith(f"{_FATAL}Aborted", start)
        and "Aborted" not in stderr[earlier:start]
    ):
        start = earlier
    first, *rest = stderr[start:].splitlines()
    lines = [first]
    for line in rest:
        if not re.match(_DUMP_LINE, line):
            break
        if not line.startswith("Extension modules"):
            lines.append(line)
    text = "\n".join(lines).strip()
    current = re.search(r"(?m)^(?:Current thread 0x|Stack \().*\n((?: +.*\n?)*)", text)
    frames = re.findall(r'File "(.*)", line (\d+|\?+) in (.*)', current[1] if current else "")
    located = tuple((file, name, int(line) if line.isdigit() else 0) for file, line, name in reversed(frames))
    return Crash(first.removeprefix(_FATAL), located, text)


def fold(stack: str) -> str:
    """Shows a run of repeating lines once, with its count."""
    lines, folded, at = stack.splitlines(), [], 0
    while at < len(lines):
        size, times = max(((n, _repeats(lines, at, n)) for n in range(1, _LONGEST_CYCLE + 1)), key=_saved)
        if times < 3:
            size, times = 1, 1
        folded += lines[at : at + size]
        if times > 1:
            what = "line" if size == 1 else f"{size} lines"
            folded.append(f"  [the previous {what} repeated {times - 1} more times]")
        at += size * times
    return "\n".join(folded)


def _saved(cycle: tuple[int, int]) -> int:
    return cycle[0] * (cycle[1] - 1)


def _repeats(lines: list[str], at: int, size: int) -> int:
    cycle, times = lines[at : at + size], 1
    while len(cycle) == size and lines[at + size * times : at + size * (times + 1)] == cycle:
        times += 1
    return times


def find_warnings(text: str) -> tuple[str, ...]:
    """A category is known by its name, or by the indented line of source that follows it."""
    if ":" not in text:
        return ()
    pattern = r":\d+: (\w{0,80}(?:Warning|Deprecation)\w{0,40}|[A-Z]\w{0,80}(?=: .{0,999}\n  \S.*warn)): \s{0,40}(.*)"
    found = (f"{category}: {message.strip()}" for category, message in re.findall(pattern, text))
    return tuple(dict.fromkeys(found))[:_MAX_WARNINGS]
