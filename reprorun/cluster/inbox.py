"""Takes in what workers send back. Like a sandbox's output, none of it may name a place on this machine."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

from reprorun.cluster.messages import Done, Kept
from reprorun.cluster.packing import Unpacker
from reprorun.errors import SetupError
from reprorun.home import Home, write_atomically
from reprorun.model.lock import Lock
from reprorun.model.result import CellResult
from reprorun.model.task import Finished, Task
from reprorun.sandbox.supervised import create_kept, harmless_name


def not_set_up(task: Task, reason: str) -> Finished:
    cell = task.cell
    result = CellResult(task.number, cell.python, "setup-error", cell.needs.freeze.label, cell.variant)
    return Finished(task, replace(result, reason=reason), None)


class Inbox:
    """Kept files wait in `scratch` for their cell's result, so a worker that is lost midway leaves none."""

    def __init__(self, home: Home, scratch: Path, unpacker: Unpacker) -> None:
        self._home, self._scratch, self._unpacker = home, scratch, unpacker
        self._waiting: dict[tuple[str, int], dict[str, Path]] = {}
        self._problems: dict[tuple[str, int], OSError] = {}
        self._count = 0
        self._lock: Lock | None = None

    def add(self, attempt: str, piece: Kept) -> None:
        files = self._waiting.setdefault((attempt, piece.number), {})
        if piece.name not in files:
            self._count += 1
            files[piece.name] = self._scratch / str(self._count)
        try:
            with files[piece.name].open("ab") as file:
                file.write(piece.data)
        except OSError as error:
            self._problems[attempt, piece.number] = error

    def finish(self, attempt: str, task: Task, done: Done) -> Finished:
        if done.lock and not _has_plain_names(done.lock):
            return not_set_up(task, "its worker sent a lock whose file names hold paths; check that worker")
        try:
            self._keep(attempt, task)
            self._save_logs(done.logs)
            lock = self._unpacker.settle(done.lock, done.cargo)
        except OSError as error:
            return not_set_up(task, f"{error.filename or task.keep} could not be written: {error.strerror}")
        except SetupError as error:
            return not_set_up(task, str(error))
        kept = tuple(harmless_name(name.encode()) for name in done.result.kept) if task.keep else ()
        # History holds on to each distinct object that it is given.
        self._lock = self._lock if lock == self._lock else lock
        return Finished(task, replace(done.result, kept=kept), self._lock)

    def _keep(self, attempt: str, task: Task) -> None:
        if not task.keep:
            return
        if error := self._problems.pop((attempt, task.number), None):
            raise error
        Path(task.keep).mkdir(parents=True, exist_ok=True)
        for name, path in self._waiting.pop((attempt, task.number), {}).items():
            if harmless := harmless_name(name.encode()):
                with path.open("rb") as source, create_kept(Path(task.keep), harmless) as target:
                    shutil.copyfileobj(source, target)
            path.unlink()

    def _save_logs(self, logs: dict[str, str]) -> None:
        for name, text in logs.items():
            if re.fullmatch(r"[\w.-]{1,200}", name):
                write_atomically(self._home.path("logs", f"{name}.log"), text.encode())


def _has_plain_names(lock: Lock) -> bool:
    names = [lock.interpreter.prefix.name, *(n for each in lock.packages for n in (each.name, each.filename))]
    return not any("/" in name or name == ".." for name in names)
