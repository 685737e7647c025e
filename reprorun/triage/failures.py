"""What a job's failure line says, apart from the ids of that one run."""

import re
from dataclasses import dataclass
from typing import Literal

from reprorun.model.result import Outcome

Kind = Literal["exit", "lint", "permission", "other"]

NOISE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|##\[error\]|^\d{4}-\d\d-\d\dT[\d:.]+Z ")
# A runner's own words for "the step failed". They differ by system and hold nothing but the code.
BARE_EXIT = re.compile(
    r"(?:[\w.]*Error: )?(?:Command|(?:The )?Process|Final attempt failed\. Child_process)\b.{0,2000}? "
    r"(?:exit (?:code|status)|exited with (?:error )?code):? (0x[0-9a-f]{1,8}|-?\d{1,10})\.?",
    re.IGNORECASE,
)
MASKS = (
    (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "<id>"),
    (r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?Z?", "<time>"),
    (r"\b0x[0-9a-f]{6,}\b", "<address>"),
    (r"\b(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,}\b|(?<![\d.])\b\d{8,}\b", "<id>"),
    (r"(?<=/)(?:tmp|pip-[a-z-]{1,20}-)[a-z0-9_]{8}\b", "<temporary>"),
    (r"\b(pid|process|port)([ =:]{1,2})\d+", r"\1\2<n>"),
    (r"\b\d+\.\d+ ?(?:m?s|seconds)\b", "<duration>"),
)
KINDS: dict[Kind, str] = {
    "lint": r"\.pyi?:\d+:(?:\d+:)? (?:[A-Z]{1,5}\d{3,4}\b|error: )|^would reformat |^>>> Lint for ",
    "permission": r"(?i)not accessible by|permission ?(?:denied|error)|access ?denied|403:? forbidden",
}
WORDS: dict[Outcome, str] = {
    "segfault": r"Segmentation fault|\bSIGSEGV\b|fatal exception: access violation",
    "abort": r"\bSIG(?:ABRT|IOT)\b|Fatal Python error: Aborted|Aborted +\(core dumped\)",
    "oom": r"(?i)\bout of memory\b|\bOOMKilled\b",
    "timeout": r"(?i)action\b.{0,200} has timed out|exceeded the maximum execution time|Failed: Timeout\b",
}
# The numbers that Linux and macOS share.
SIGNALS = {1: "HUP", 2: "INT", 3: "QUIT", 4: "ILL", 5: "TRAP", 8: "FPE", 13: "PIPE", 14: "ALRM", 15: "TERM"}
EXITS: dict[int, tuple[Outcome, str]] = {
    **{128 + number: ("signal", f"SIG{name}") for number, name in SIGNALS.items()},
    124: ("timeout", "stopped by `timeout`"),
    126: ("fail", "a command is not executable"),
    127: ("fail", "a command was not found"),
    134: ("abort", "SIGABRT"),
    135: ("signal", "SIGBUS on Linux"),
    137: ("signal", "SIGKILL: out of memory, or a time limit"),
    139: ("segfault", "SIGSEGV"),
    0xC0000005: ("segfault", "access violation"),
    0xC000001D: ("signal", "illegal instruction"),
    0xC00000FD: ("segfault", "stack overflow"),
    0xC0000135: ("fail", "a DLL was not found"),
    0xC0000374: ("abort", "heap corruption"),
    0xC0000409: ("abort", "abort or stack buffer overrun"),
}


@dataclass(frozen=True)
class Failure:
    signature: str
    outcome: Outcome
    kind: Kind  # `exit`: the line gives only an exit code
    exit_code: int | None = None  # shell style; a Windows status is unsigned
    meaning: str | None = None  # of the exit code


def read_failure(line: str, conclusion: str) -> Failure:
    line = " ".join(NOISE.sub("", line).split())
    if bare := BARE_EXIT.fullmatch(line):
        code = _shell_style(int(bare[1], 16 if "x" in bare[1].lower() else 10))
        if code not in EXITS:
            return Failure(f"exit code {code}", "fail", "exit", code)
        outcome, meaning = EXITS[code]
        return Failure(f"exit code {code}", outcome, "exit", code, meaning)
    named: list[Outcome] = [outcome for outcome, words in WORDS.items() if re.search(words, line)]
    named.append("timeout" if conclusion == "timed_out" else "fail")
    kind: Kind = next((kind for kind, words in KINDS.items() if re.search(words, line)), "other")
    for pattern, mask in MASKS:
        line = re.sub(pattern, mask, line, flags=re.IGNORECASE)
    return Failure(line or f"no failure line ({conclusion or 'no conclusion'})", named[0], kind)


def _shell_style(code: int) -> int:
    """Python reports a signal as its negative, and Windows programs print a status signed or not."""
    return 128 - code if -64 <= code < -1 else code % 2**32
