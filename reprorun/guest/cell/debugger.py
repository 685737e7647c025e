"""Runs in gdb's own Python: lets the program go on until a signal is about to kill it, and prints that stack."""

import glob
import json
import os
import signal

import gdb  # type: ignore[import-not-found,import-untyped,unused-ignore]

_CRASHES = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE")
_MAX_FRAMES = 200
_MAX_NAME = 200
_SETTINGS = (
    "confirm off",
    "disable-randomization off",
    "auto-solib-add off",  # symbols are read once, at the crash
    "print inferior-events off",
    "print thread-events off",
)
_FOLLOWING = ("detach-on-fork off", "schedule-multiple on")


def _is_fatal(pid: int, name: str) -> bool:
    """A JVM handles its own faults and lives on. faulthandler steps aside and raises the signal again."""
    with open(f"/proc/{pid}/status") as file:
        masks = [int(line.split()[1], 16) for line in file if line.startswith("SigCgt:")]
    return not masks[0] >> (signal.Signals[name] - 1) & 1


def _locate(maps: "list[list[str]]", address: int) -> "tuple[str, int] | None":
    """The file whose code is mapped at an address, and the offset from its start."""
    starts: dict[str, int] = {}
    for fields in maps:
        start, end = (int(bound, 16) for bound in fields[0].split("-"))
        path = fields[5].strip() if len(fields) > 5 else ""
        starts.setdefault(path, start)
        if start <= address < end and "x" in fields[1]:
            return path, address - starts[path] if path else address
    return None


def _distribution(library: str) -> str:
    """By each package's list of files, as several may share a folder such as nvidia/."""
    site, found, name = library.partition("/site-packages/")
    for record in sorted(glob.glob(f"{site}{found}*.dist-info/RECORD")) if found else ():
        with open(record, errors="replace") as file:
            if any(line.startswith(f"{name},") for line in file):
                return os.path.basename(os.path.dirname(record)).partition("-")[0]
    return ""


def _stack(pid: int) -> "list[dict[str, object]]":
    gdb.execute("sharedlibrary", to_string=True)
    with open(f"/proc/{pid}/maps", errors="replace") as file:
        maps = [line.split(None, 5) for line in file]
    frames: list[dict[str, object]] = []
    owners: dict[str, str] = {}
    frame = gdb.newest_frame()
    while frame is not None and len(frames) < _MAX_FRAMES:
        if frame.type() == gdb.SIGTRAMP_FRAME:
            frames = []  # those were the handler's
        else:
            located = _locate(maps, frame.pc())
            if frames and not located:  # code without unwind tables leaves gdb guessing
                break
            library, offset = located or ("", frame.pc())
            if library not in owners:
                owners[library] = _distribution(library)
            place = frame.find_sal()
            source = f"{os.path.basename(place.symtab.filename)}:{place.line}" if place.symtab else ""
            function = (frame.name() or "")[:_MAX_NAME]
            frames.append(
                {
                    "function": function,
                    "library": library,
                    "offset": offset,
                    "source": source,
                    "owner": owners[library],
                }
            )
        try:
            frame = frame.older()
        except gdb.error:  # a smashed stack
            break
    return frames


def _run_to_crash() -> "list[dict[str, object]]":
    stops: list[str] = []
    gdb.events.stop.connect(lambda event: stops.append(getattr(event, "stop_signal", "")))
    gdb.execute("run")
    script = gdb.inferiors()[0]
    while script.pid:
        pid = gdb.selected_inferior().pid
        if pid and stops and stops[-1] in _CRASHES and _is_fatal(pid, stops[-1]):
            return _stack(pid)
        stops.clear()
        if gdb.selected_thread() is None:  # a child ended
            script.threads()[0].switch()
        gdb.execute("continue")
    return []


def main() -> None:
    for setting in _SETTINGS + (_FOLLOWING if gdb.convenience_variable("children") else ()):
        gdb.execute(f"set {setting}")
    gdb.execute("handle all nostop noprint pass", to_string=True)
    gdb.execute("handle SIGINT nostop noprint pass", to_string=True)
    gdb.execute(f"handle {' '.join(_CRASHES)} stop print pass", to_string=True)
    os.write(1, f"\nFRAMES {json.dumps(_run_to_crash())}\n".encode())
    os._exit(0)  # the supervisor ends what is left


main()
