"""Runs a search's environments: side by side, recorded, and within its budget."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

from reprorun.errors import SetupError
from reprorun.history import History
from reprorun.history.probes import Journal
from reprorun.home import digest
from reprorun.model.cell import Cell, Options
from reprorun.model.lock import Lock
from reprorun.model.report import Repro
from reprorun.model.result import CellResult, Progress
from reprorun.model.task import Finished, Task
from reprorun.runner import Runner, Watcher
from reprorun.runner.cell import ask, python_drift
from reprorun.search import StopSearch

_INTERRUPTED = "it was interrupted; the same command resumes it"
_OUT_OF_TIME = "its time ran out"


@dataclass(frozen=True)
class Setup:
    """An environment to run the script in."""

    label: str
    cell: Cell
    lock: Lock | None = None  # None leaves it to the planner
    repro: Repro | None = None  # when it is not the search's own

    @cached_property
    def key(self) -> str:
        lock = self.lock
        return digest(self.repro, self.cell.env, (lock.interpreter, lock.packages) if lock else self.cell)


def open_journal(runner: Runner, history: History, *question: object) -> Journal:
    capabilities = runner.capabilities
    return Journal(history, digest(capabilities.name, capabilities.platform, *question))


class Lab:
    def __init__(
        self,
        runner: Runner,
        journal: Journal,
        repro: Repro,
        options: Options,
        *,
        watch: Watcher | None = None,
        tell: Callable[[str], None] = lambda _: None,
        seconds: float | None = None,
    ) -> None:
        self.runner, self.repro, self.options, self.tell = runner, repro, options, tell
        self.width = runner.width(options)
        self.runs = 0  # made now
        self.replayed = 0  # taken from an interrupted search
        self.stopped: str | None = None  # why nothing more is run
        self.verdict_on: Callable[[CellResult], str] | None = (
            None  # for the progress, once the failure is known
        )
        self._journal, self._watch = journal, watch
        self._deadline = None if seconds is None else time.monotonic() + seconds
        self._numbered = 0

    @property
    def interrupted(self) -> bool:
        return self.stopped == _INTERRUPTED

    def interrupt(self) -> StopSearch:
        return self._stop(_INTERRUPTED)

    def close(self) -> list[str]:
        """Only a search that was cut short keeps its records. Returns a note on those that were used."""
        if not self.stopped:
            self._journal.discard()
        resumed = f"It resumed an interrupted search, and reused {self.replayed} of its runs."
        return [resumed] if self.replayed else []

    def plan(self, setups: Sequence[Setup]) -> list[Setup]:
        """With their locks. One that cannot be planned is left as it is, and running it tells why."""
        reached: tuple[str, ...] = ()
        if self.options.only_needed:
            # What one end reaches is needed on both, or not reaching it would look like a removal.
            ran = list(self._execute(self._tasks(setups, self.options.timeout), setups))
            self.runs += sum(each.result.outcome != "setup-error" for each in ran)
            reached = tuple(sorted({name for each in ran for name in each.result.packages}))
        pool = ThreadPoolExecutor(len(setups), "plan")
        try:
            numbers = range(self._numbered + 1, self._numbered + len(setups) + 1)
            return list(
                pool.map(lambda n, setup: self._plan(n, numbers[-1], setup, reached), numbers, setups)
            )
        finally:
            pool.shutdown(wait=False)

    def _plan(self, number: int, total: int, setup: Setup, reached: tuple[str, ...]) -> Setup:
        def stage(name: str) -> None:
            if self._watch:
                self._watch(Progress(number, total, setup.label, name))

        interpreters, preparer = self.runner.interpreters, self.runner.preparer
        task = Task(number, setup.repro or self.repro, setup.cell, self.options)
        try:
            question = replace(ask(task, interpreters, preparer), reached=reached)
            lock = preparer.prepare(question, stage).lock
        except (SetupError, OSError):
            return setup
        moved = python_drift(task, interpreters, lock.interpreter)
        return replace(setup, lock=replace(lock, drift=(*moved, *lock.drift)))

    def run(self, setups: Sequence[Setup], timeout: float) -> list[CellResult]:
        """Runs each once. Raises StopSearch when the search is interrupted or out of time."""
        if self.stopped:
            raise StopSearch(self.stopped)
        keys = [digest(setup.key, timeout) for setup in setups]
        results = {n: result for n, key in enumerate(keys) if (result := self._journal.replay(key))}
        self.replayed += len(results)
        fresh = [n for n in range(len(setups)) if n not in results]
        allowed = min(timeout, self._seconds_left()) if fresh else timeout
        tasks = self._tasks([setups[n] for n in fresh], allowed)
        try:
            for finished in self._in_time(self._execute(tasks, [setups[n] for n in fresh])):
                n, result = fresh[finished.task.number - tasks[0].number], finished.result
                if result.outcome == "timeout" and allowed < timeout:
                    raise self._stop(_OUT_OF_TIME)
                results[n] = result
                if result.outcome != "setup-error":  # the cause of which may be gone next time
                    self.runs += 1
                    self._journal.record(keys[n], result)
        except KeyboardInterrupt:
            raise self.interrupt() from None
        return [_with_lock(results[n], setup.lock) for n, setup in enumerate(setups)]

    def _tasks(self, setups: Sequence[Setup], timeout: float) -> list[Task]:
        options = replace(self.options, repeat=1, timeout=timeout, backtrace=False)
        first, self._numbered = self._numbered + 1, self._numbered + len(setups)
        return [
            Task(number, setup.repro or self.repro, setup.cell, options, lock=setup.lock)
            for number, setup in enumerate(setups, first)
        ]

    def _execute(self, tasks: Sequence[Task], setups: Sequence[Setup]) -> Iterator[Finished]:
        def watch(step: Progress) -> None:
            if self._watch:
                label = setups[step.number - tasks[0].number].label
                if step.result and self.verdict_on:
                    label += f" is {self.verdict_on(step.result)}"
                self._watch(replace(step, total=self._numbered, label=label))

        return self.runner.run(tasks, watch)

    def _in_time(self, finishing: Iterator[Finished]) -> Iterator[Finished]:
        """A download or a source build has no deadline of ours, so it is left behind when time is up."""
        if self._deadline is None:
            yield from finishing
            return
        pool = ThreadPoolExecutor(1, "budget")
        try:
            while finished := pool.submit(next, finishing, None).result(self._seconds_left()):
                yield finished
        except TimeoutError:
            raise self._stop(_OUT_OF_TIME) from None
        finally:
            pool.shutdown(wait=False)

    def _seconds_left(self) -> float:
        left = float("inf") if self._deadline is None else self._deadline - time.monotonic()
        if left <= 0:
            raise self._stop(_OUT_OF_TIME)
        return left

    def _stop(self, reason: str) -> StopSearch:
        self.stopped = reason
        return StopSearch(reason)


def _with_lock(result: CellResult, lock: Lock | None) -> CellResult:
    return replace(result, packages=lock.versions, drift=lock.drift) if lock else result
