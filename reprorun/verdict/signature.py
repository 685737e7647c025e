"""A failure's identity: what was raised and where, without what differs between two runs of it."""

import re
from collections.abc import Mapping, Sequence

from reprorun.guest.layout import WORK
from reprorun.verdict.notes import Raised
from reprorun.verdict.stacks import Crash

Frames = Sequence[tuple[str, str, int]]

_LONGEST = 240
_VOLATILE = (
    (r"\b0x[0-9a-fA-F]{5,}\b", "<address>"),
    (r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{24,}\b", "<id>"),
    (r"(?<![\w/:.<])(?:file://)?(?:~|[A-Za-z]:)?(?:[/\\]+[\w.+@%=~-]+){2,}/?", "<path>"),
    (
        r"(?i)\b(pids?(?:\(s\))?|process(?: id)?|thread(?: id)?|worker|port)([ =:#(-]{1,3})\d+(?:, \d+)*",
        r"\1\2<n>",
    ),
    (r"\b(localhost|127\.0\.0\.1)('?, |:)\d{4,5}\b", r"\1\2<n>"),
    (r"(?i)\b(line|lineno)([ =])\d+", r"\1\2<n>"),
    (r"(\.(?:py|pyx|c|cc|cpp|h|hpp|rs|cu)\"?):\d+(?::\d+)?", r"\1"),
    (r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.,]\d+|\b\d{10,}(?:\.\d+)?\b", "<n>"),
    (r"\btmp[a-z0-9_]{8}\b", "<name>"),
    (r"[.?]? Did you (?:mean|forget).*", ""),  # added by newer Pythons
)


def mask(message: str) -> str:
    """The first line of a message. One that ends in a colon says little without its second."""
    lines = [line.strip() for line in message[:4000].splitlines() if line.strip()]
    text = " ".join(lines[: 2 if lines and lines[0].endswith(":") else 1])[: 4 * _LONGEST]
    for pattern, replacement in _VOLATILE:
        text = re.sub(pattern, replacement, text)
    # A set of strings prints in another order on each run.
    text = re.sub(
        r"\{('[^'{}]*'(?:, '[^'{}]*')+)\}",
        lambda found: f"{{{', '.join(sorted(found[1].split(', ')))}}}",
        text,
    )
    return " ".join(text.split())[:_LONGEST]


def innermost(frames: Frames) -> tuple[str, str, int] | None:
    return next((frame for frame in reversed(frames) if not _is_import_machinery(frame[0])), None)


def _is_import_machinery(file: str) -> bool:
    return file.startswith("<frozen importlib") or file.endswith("/importlib/__init__.py")


def own_file(file: str, files: Mapping[str, bytes]) -> str | None:
    name = file.removeprefix(f"{WORK}/").removeprefix("./")
    return name if name in files else None


def _place(frame: tuple[str, str, int]) -> str:
    file, function, _ = frame
    inside = re.sub(
        rf"^.*/site-packages/|^.*/lib/(?:python|pypy)[\d.t]+/|^{WORK}/|^\./|^<frozen |>$", "", file
    )
    if inside.startswith(("/", "<")):
        inside = mask(inside.rpartition("/")[2].strip("<"))
    module = re.sub(r"(/__init__)?\.pyx?$", "", inside).replace("/", ".")
    return f"{module}:{function}"


def _statement(frame: tuple[str, str, int], files: Mapping[str, bytes]) -> str:
    name = own_file(frame[0], files)
    lines = files[name].splitlines()[frame[2] - 1 : frame[2]] if name and frame[2] > 0 else []
    return mask(lines[0].decode(errors="replace")) if lines else ""


def of_exception(chain: Sequence[Raised], files: Mapping[str, bytes]) -> str:
    raised = chain[0]
    frame = innermost(raised.frames)
    text = ": ".join(filter(None, (raised.type, mask(raised.message))))
    if raised.type.endswith("ExceptionGroup") and len(chain) > 1:
        return f"{raised.type} of {of_exception(chain[1:], files)}"
    if raised.type == "RecursionError":  # where the limit is met, and in doing what, is chance
        cycle = sorted({_place(each) for each in raised.frames[-60:-20] or raised.frames})
        return f"RecursionError (in {cycle[0]})" if cycle else "RecursionError"
    if frame is None:
        return text
    # Two bare asserts in one function are different failures.
    if not raised.message.strip() and (statement := _statement(frame, files)):
        text += f" at `{statement}`"
    return f"{text} (in {_place(frame)})"


def of_crash(outcome: str, signal: str | None, crash: Crash | None) -> str | None:
    if crash is None:
        return f"{outcome} ({signal}) with no Python stack" if signal else None
    frame = innermost(crash.frames)
    cause = mask(re.sub(r"^\w+: ", "", crash.cause))  # newer Pythons put the C function's name first
    generic = cause in ("Segmentation fault", "Aborted")
    return f"{outcome}{'' if generic else f': {cause}'} (in {_place(frame) if frame else 'no Python frame'})"


def of_bare_exit(code: int, stderr: str) -> str | None:
    """None when there is only the code, which never proves that two failures are the same."""
    without_warnings = re.sub(r"(?m)^.*:\d+: \w*Warning: .*(\n  .*)?", "", stderr[-8000:])
    last = without_warnings.strip().rpartition("\n")[2]
    return f"exit {code}: {mask(last)}" if last else None
