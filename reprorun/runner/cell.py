"""Takes one cell from its needs to its verdict."""

import contextlib
import re
import threading
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from reprorun.errors import SetupError
from reprorun.guest.layout import PROBE, RUN, WORK
from reprorun.home import digest
from reprorun.model.lock import Drift, Interpreter
from reprorun.model.result import CellResult
from reprorun.model.task import Finished, Question, Task
from reprorun.planning.interpreters import Interpreters
from reprorun.runner.preparing import Prepared, Preparer
from reprorun.sandbox import Job, Stage
from reprorun.store import Store

if TYPE_CHECKING:
    from reprorun.verdict import Notes

SCRIPT_ENVIRONMENT = {"PYTHONUNBUFFERED": "1", "PYTHONFAULTHANDLER": "1"}


class Slots:
    """How many scripts run at once, and the memory that each gets by default."""

    def __init__(self, count: int, memory: int) -> None:
        self.count, self.all_memory = count, memory
        self._free = threading.Semaphore(count)
        self._entering = threading.Lock()

    @contextlib.contextmanager
    def take(self, count: int) -> Iterator[None]:
        with self._entering:
            for _ in range(count):
                self._free.acquire()
        try:
            yield
        finally:
            self._free.release(count)


def script_job(task: Task, memory: int, *, keep: bool = True) -> Job:
    options, command = task.options, task.repro.command
    files: dict[str, bytes | Path] = {f"{WORK}/{name}": content for name, content in task.repro.files.items()}
    requests = {
        "check": options.check,
        "misses": options.only_needed and "yes",
        "figures": task.keep and "yes",
    }
    files |= {f"{RUN}/{name}": text.encode() for name, text in requests.items() if text}
    if command[1:3] == ("-m", "pytest"):
        # Uncaptured, or a crash would lose what was printed before it, and --expect would see nothing.
        command = (*command[:3], "-p", PROBE, "--capture=no", *command[3:])
    return Job(
        (*command, *options.args),
        SCRIPT_ENVIRONMENT | task.cell.env,
        options.timeout,
        memory,
        files,
        network=options.network,
        apt=options.apt,
        expect=options.expect,
        gpu=options.gpus,
        keep=(WORK, Path(task.keep)) if task.keep and keep else None,
    )


class CellRun:
    def __init__(
        self,
        task: Task,
        interpreters: Interpreters,
        preparer: Preparer,
        store: Store,
        slots: Slots,
        stage: Stage,
    ) -> None:
        self._task, self._interpreters, self._preparer = task, interpreters, preparer
        self._store, self._slots, self._stage = store, slots, stage
        self._prepared: Prepared | None = None
        cell = task.cell
        self._blank = CellResult(
            task.number,
            cell.python,
            "setup-error",
            cell.needs.freeze.label,
            cell.variant,
            platform=preparer.capabilities.platform,
        )

    def finish(self) -> Finished:
        try:
            result = self._run()
        except SetupError as error:
            result = replace(self._blank, reason=str(error))
        except OSError as error:
            where = f" for {error.filename}" if error.filename else ""
            result = replace(self._blank, reason=f"this machine refused{where}: {error.strerror or error}")
        return Finished(self._task, result, self._prepared.lock if self._prepared else None)

    def _run(self) -> CellResult:
        task = self._task
        if task.options.gpus:
            self._store.require_gpu()
        if task.keep:
            Path(task.keep).mkdir(parents=True, exist_ok=True)
        if task.lock:
            self._adopt(self._preparer.realise(task.lock, task.options, self._stage))
        if task.options.only_needed and not task.lock:
            repeats = [self._run_until_nothing_is_missing()]
        else:
            if not task.lock:
                self._prepare(())
            repeats = [self._run_once(keep=True)[0]]
        while len(repeats) < task.options.repeat and repeats[-1].outcome != "setup-error":
            # The files of a failing run are the ones worth having.
            repeats.append(self._run_once(keep=not any(result.failed for result in repeats))[0])
        from reprorun.verdict import combine

        return self._traced(combine(repeats)) if task.options.backtrace else combine(repeats)

    def _traced(self, result: CellResult) -> CellResult:
        from reprorun.runner.backtrace import has_crash, with_backtrace

        if not has_crash(result):
            return result
        assert self._prepared
        task, slots, home = self._task, self._slots, self._preparer.home
        job = script_job(task, task.options.memory or slots.all_memory // slots.count)
        contents = self._prepared.contents
        return with_backtrace(result, job, contents, home, self._store, self._stage, lambda: slots.take(1))

    def _prepare(self, reached: tuple[str, ...]) -> None:
        self._stage("planning")
        question = ask(self._task, self._interpreters, self._preparer)
        prepared = self._preparer.prepare(replace(question, reached=reached), self._stage)
        moved = python_drift(self._task, self._interpreters, question.interpreter)
        self._adopt(
            replace(prepared, lock=replace(prepared.lock, drift=(*moved, *prepared.lock.drift)))
            if moved
            else prepared
        )

    def _adopt(self, prepared: Prepared) -> None:
        self._prepared, lock = prepared, prepared.lock
        self._blank = replace(self._blank, packages=lock.versions, drift=lock.drift, notes=lock.notes)

    def _run_until_nothing_is_missing(self) -> CellResult:
        task, home = self._task, self._preparer.home
        key = digest(task.repro.files, task.repro.command, task.cell, task.options.args)
        reached = home.recall("reached", key, tuple[str, ...]) or ()
        self._prepare(reached)
        while True:
            result, notes = self._run_once(keep=True)
            assert self._prepared
            before = self._prepared
            # A program or a distribution is looked for in other ways than imports, and named in the reason.
            wanted = re.findall(
                r"the (?:program|script needs) ([\w.-]+)(?: is missing|, which)", result.reason or ""
            )
            wider = tuple(sorted({*reached, *notes.missed[:5000], *wanted}))
            if wider == reached:
                return result
            self._prepare(reached := wider)
            home.remember("reached", key, reached)
            if self._prepared.wheels == before.wheels:
                return result

    def _run_once(self, *, keep: bool) -> "tuple[CellResult, Notes]":
        memory, slots = self._task.options.memory, self._slots
        result, notes = self._run_with(memory or slots.all_memory // slots.count, 1, keep)
        if result.outcome == "oom" and memory is None and slots.count > 1:
            # Its share was our choice, so only a run with the machine to itself can tell.
            return self._run_with(slots.all_memory, slots.count, keep)
        return result, notes

    def _run_with(self, memory: int, slots: int, keep: bool) -> "tuple[CellResult, Notes]":
        assert self._prepared
        task, lock, contents = self._task, self._prepared.lock, self._prepared.contents
        job = script_job(task, memory, keep=keep)

        def gate() -> contextlib.AbstractContextManager[None]:
            import_module("reprorun.verdict")  # while the sandbox starts, this costs nothing
            return self._slots.take(slots)

        ended = self._store.run(contents, job, self._stage, gate)
        from reprorun.verdict import Case, judge, read_notes

        notes = read_notes(ended.notes)
        self._store.uncompiled.note(contents, notes.uncompiled, ended.owners)
        case = Case(
            task.repro, task.cell, task.options, lock, memory, self._preparer.capabilities.installs_apt
        )
        platform = replace(self._preparer.capabilities.platform, gpu=ended.gpu)
        blank = replace(self._blank, python=str(lock.interpreter), platform=platform)
        return judge(blank, case, ended, notes), notes


def ask(task: Task, interpreters: Interpreters, preparer: Preparer) -> Question:
    needs, platform = task.cell.needs, preparer.capabilities.platform
    question = Question(
        needs, interpreters.find(task.cell.python), platform, task.options, task.repro.imports
    )
    if needs.latest:
        from reprorun.planning.latest import python_for_latest

        return replace(question, interpreter=python_for_latest(question, preparer.access, interpreters))
    return question


def python_drift(task: Task, interpreters: Interpreters, used: Interpreter) -> tuple[Drift, ...]:
    wanted = interpreters.find(task.cell.python)
    reason = f"the latest {' and '.join(task.cell.needs.latest)} does not run on {wanted}"
    return () if used == wanted else (Drift("python", str(wanted), str(used), "moved", reason),)
