"""Runs a crashed cell again under gdb, for its native stack. The verdict stays as it was."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from reprorun import conda, guest
from reprorun.errors import SetupError
from reprorun.guest.layout import RUN
from reprorun.home import Home
from reprorun.intake.modules import normalise
from reprorun.model.exit import Exit
from reprorun.model.result import Backtrace, CellResult
from reprorun.sandbox import Gate, Job, Stage
from reprorun.store import Contents, Store
from reprorun.verdict.stacks import fold

_GDB = ("gdb >=14",)
_DRIVER = Path(guest.__file__).parent / "cell/debugger.py"
_CRASHES = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE")
# Beyond the script's own limits, for gdb and the symbols that it reads.
_GDB_SECONDS = 60
_GDB_MEMORY = 1 << 30
# A frame of Python code: the libraries beyond it only called that code.
_EVALUATORS = ("_PyEval_EvalFrame", "_TAIL_CALL_")


@dataclass(frozen=True)
class Frame:
    function: str
    library: str
    offset: int
    source: str
    owner: str

    def __str__(self) -> str:
        _, inside, library = self.library.partition("/site-packages/")
        library = library if inside else self.library.rpartition("/")[2]
        if not self.function:
            return f"{library}+{self.offset:#x}" if library else f"{self.offset:#x} (in no library)"
        return f"{self.function}{f' at {self.source}' if self.source else ''} ({library})"


def has_crash(result: CellResult) -> bool:
    """Whether the script, or a child of it, died of a fault."""
    return result.outcome != "setup-error" and (
        result.outcome in ("segfault", "abort")
        or result.signal in _CRASHES
        or any(note.startswith("A child process crashed") for note in result.notes)
    )


def with_backtrace(
    result: CellResult, job: Job, contents: Contents, home: Home, store: Store, stage: Stage, gate: Gate
) -> CellResult:
    """A crash that comes and goes gets as many tries as the cell had runs."""
    assert result.platform
    traced = _under_gdb(job, children=result.signal not in _CRASHES)
    try:
        stage("installing gdb")
        contents = replace(contents, tools=(conda.solve(home, result.platform, "gdb", _GDB),))
        for _ in result.repeats or (result.outcome,):
            ended = store.run(contents, traced, lambda _: stage("tracing"), gate)
            if frames := _read_frames(ended):
                lines = fold("\n".join(map(str, frames))).splitlines()
                return replace(result, backtrace=Backtrace(_culprit(frames, result), tuple(lines)))
        cause = "it did not crash when it ran again under gdb" if frames == [] else _failure(ended)
    except (SetupError, OSError) as error:
        cause = str(error).rstrip(".")
    return replace(result, notes=(*result.notes, f"There is no native stack: {cause}."))


def _under_gdb(job: Job, *, children: bool) -> Job:
    """The cell's variables are for the script alone: PYTHONHOME or LD_PRELOAD would break gdb."""
    path = {name: value for name, value in job.env.items() if name == "PATH"}
    variables = [f"{name}={value}" for name, value in job.env.items() if name not in path]
    start = f"""
        unset LINES COLUMNS
        mkdir {RUN}/script-$$
        exec env {shlex.join([*variables, *job.argv])} >/dev/null 2>&1
    """
    argv = (
        *("gdb", "-nx", "-batch", "-iex", "set auto-load off", "-ex", f"set $children = {children:d}"),
        *("-x", f"{RUN}/debugger.py", "--args", "/bin/sh", f"{RUN}/start.sh"),
    )
    return replace(
        job,
        argv=argv,
        env=path,
        files={**job.files, f"{RUN}/debugger.py": _DRIVER, f"{RUN}/start.sh": start.encode()},
        timeout=job.timeout + _GDB_SECONDS,
        memory=job.memory + _GDB_MEMORY,
        expect=None,
        keep=None,
    )


def _read_frames(ended: Exit) -> list[Frame] | None:
    """Empty when nothing crashed, and None when gdb did not get so far."""
    try:
        return msgspec.json.decode(ended.stdout.text.rpartition("\nFRAMES ")[2], type=list[Frame])
    except msgspec.DecodeError:
        return None


def _failure(ended: Exit) -> str:
    if ended.stopped:
        return f"under gdb it met the {'time' if ended.stopped == 'timeout' else ended.stopped} limit and did not crash"
    complaint = ended.stderr.text.strip().rpartition("\n")[2][:200].rstrip(".")
    return ended.problem or f"gdb failed ({complaint or f'exit status {ended.status}'})"


def _culprit(frames: Sequence[Frame], result: CellResult) -> str | None:
    """A fault inside libc or Python's C API belongs to the library that made the call."""
    for frame in frames:
        if normalise(frame.owner) in result.packages:
            return normalise(frame.owner)
        if frame.function.startswith(_EVALUATORS):
            break
    return None
