"""Kernel limits for a cell, where this user may make cgroups."""

import contextlib
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reprorun.guest.layout import MAX_PROCESSES
from reprorun.sandbox.engine import is_running

_ROOT = Path("/sys/fs/cgroup")
_PREFIX = "reprorun-"


@dataclass(frozen=True)
class Cgroup:
    views: tuple[tuple[Path, str], ...]  # each folder, and where the supervisor reads its counters

    @property
    def entering(self) -> list[str]:
        """Goes before a command. A thread that moves itself spares the kernel a wait of about 15 ms."""
        doors = [
            folder / ("tasks" if (folder / "tasks").exists() else "cgroup.procs") for folder, _ in self.views
        ]
        script = 'echo 0 > "$1" && shift && ' * len(doors) + 'exec "$@"'
        return ["/bin/sh", "-c", script, "sh", *map(str, doors)]


@dataclass(frozen=True)
class Delegation:
    parents: dict[str, Path]  # by controller; the unified hierarchy's is ""

    @contextlib.contextmanager
    def limited(self, memory: int) -> Iterator[Cgroup]:
        name = f"{_PREFIX}{os.getpid()}-{os.urandom(4).hex()}"
        settings = {
            "": {"memory.max": memory, "memory.swap.max": 0, "pids.max": MAX_PROCESSES},
            "memory": {"memory.limit_in_bytes": memory, "memory.swappiness": 0},
            "pids": {"pids.max": MAX_PROCESSES},
        }
        with contextlib.ExitStack() as cleanup:
            for controller, parent in self.parents.items():
                (parent / name).mkdir()
                cleanup.callback(_remove, parent / name)
                for setting, value in settings[controller].items():
                    if "swap" not in setting or (parent / name / setting).exists():
                        (parent / name / setting).write_text(str(value))
            yield Cgroup(tuple((parent / name, str(_ROOT / key)) for key, parent in self.parents.items()))


def _remove(folder: Path) -> None:
    for _ in range(200):  # the kernel may still be ending its last process
        with contextlib.suppress(OSError):
            folder.rmdir()
            return
        time.sleep(0.005)


def _own() -> dict[str, Path]:
    rows = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    return {controller: _ROOT / controller / path.lstrip("/") for _, controller, path in rows}


def find_delegated() -> Delegation | None:
    own = _own()
    if "memory" in own and "pids" in own:
        parents = {"memory": own["memory"], "pids": own["pids"]}
    else:
        # A unified cgroup that holds processes cannot limit children, so ours become its siblings.
        parents = {"": own[""] if own.get("") == _ROOT else own.get("", _ROOT).parent}
        if not {"memory", "pids"} <= set(_read(parents[""] / "cgroup.subtree_control").split()):
            return None
    if not all(os.access(path, os.W_OK) for p in parents.values() for path in (p, p / "cgroup.procs")):
        return None
    for parent in parents.values():
        for name in os.listdir(parent):
            if (
                name.startswith(_PREFIX)
                and (pid := name.split("-")[1]).isdigit()
                and not is_running(int(pid))
            ):
                with contextlib.suppress(OSError):
                    (parent / name).rmdir()
    return Delegation(parents)


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def _inherited(controller: str, setting: str) -> list[list[str]]:
    """A setting's words in this process's cgroup, and in each one above it."""
    own = _own().get(controller)
    folders = [folder for folder in (own, *own.parents) if folder.is_relative_to(_ROOT)] if own else []
    return [words for folder in folders if (words := _read(folder / setting).split()) and words[0].isdigit()]


def usable_memory() -> int:
    limits = _inherited("", "memory.max") + _inherited("memory", "memory.limit_in_bytes")
    return min(
        [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *(int(words[0]) for words in limits)]
    )


def usable_cores() -> int:
    quotas = (-(-int(quota) // int(period)) for quota, period in _inherited("", "cpu.max"))
    return min([len(os.sched_getaffinity(0)), *quotas])
