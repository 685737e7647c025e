"""Runs cells on this machine's engine."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Self

from reprorun.errors import InputError, ReprorunError, SetupError
from reprorun.home import Home
from reprorun.index.access import IndexAccess
from reprorun.model.cell import Options
from reprorun.model.result import Progress
from reprorun.model.task import Finished, Task
from reprorun.planning.interpreters import Interpreters
from reprorun.runner.cell import CellRun, Slots
from reprorun.runner.executor import Watcher
from reprorun.runner.preparing import Preparer
from reprorun.sandbox import open_engine
from reprorun.store import Store

_USUAL_MEMORY = 2 << 30  # what a cell is taken to need when the number of jobs is chosen


class Runner:
    """`refresh` asks the index and conda-forge anew. `retry_builds` forgets which source builds failed."""

    def __init__(
        self,
        home: Home,
        engine: str = "auto",
        jobs: int | None = None,
        *,
        refresh: bool = False,
        retry_builds: bool = False,
    ) -> None:
        self.home, self._jobs = home, jobs
        self.access = IndexAccess(home, refresh=refresh)
        self.engine = open_engine(engine, home)
        self.capabilities = self.engine.capabilities
        self._cores, self._memory = self.capabilities.cores, self.capabilities.memory
        self.interpreters = Interpreters(home, self.capabilities.platform, refresh=refresh)
        self.store = Store(home, self.engine, self.access)
        self.preparer = Preparer(self.access, self.capabilities, self.store, retry_builds=retry_builds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None and self.store.grew:
                from reprorun.store.upkeep import keep_to_limit

                with contextlib.suppress(ReprorunError):  # the verdicts matter more
                    keep_to_limit(self.home, self.store)
        finally:
            self.close()

    @property
    def engine_name(self) -> str:
        return self.capabilities.name

    @property
    def usable_memory(self) -> int:
        return self._memory * 9 // 10

    def keep_within(self, cores: int, memory: int | None) -> None:
        """For a runner that has only a part of its machine."""
        self._cores, self._memory = min(self._cores, cores), min(self._memory, memory or self._memory)

    def width(self, options: Options) -> int:
        """How many scripts run at once."""
        fitting = self.usable_memory // (options.memory or _USUAL_MEMORY)
        return self._jobs or max(1, min(self._cores, fitting))

    def slots_for(self, cells: int, kinds: Collection[Options]) -> Slots:
        count = min(cells, *map(self.width, kinds))
        if all(options.gpus for options in kinds):  # a cell that waits for a device needs no memory
            with contextlib.suppress(SetupError):
                count = min(count, len(self.engine.gpus.devices()))
        return Slots(count, self.usable_memory)

    def run(
        self, tasks: Sequence[Task], watch: Watcher | None = None, slots: Slots | None = None
    ) -> Iterator[Finished]:
        """Calls that overlap must share their `slots`."""
        if not tasks:
            return
        if not self.capabilities.installs_apt and any(task.options.apt for task in tasks):
            raise InputError(
                "--apt needs --engine docker: bubblewrap uses this machine's own system libraries"
            )
        slots = slots or self.slots_for(len(tasks), {task.options for task in tasks})

        def finish(task: Task) -> Finished:
            def stage(name: str) -> None:
                if watch:
                    watch(Progress(task.number, len(tasks), task.label, name))

            return CellRun(task, self.interpreters, self.preparer, self.store, slots, stage).finish()

        # Twice the slots, so that the next cells are prepared while these run.
        pool = ThreadPoolExecutor(2 * slots.count if slots.count > 1 else 1, "cell")
        try:
            for task in tasks if watch else ():
                assert watch
                watch(Progress(task.number, len(tasks), task.label, "waiting"))
            for future in as_completed([pool.submit(finish, task) for task in tasks]):
                finished = future.result()
                yield finished
                if watch:
                    watch(
                        Progress(
                            finished.task.number, len(tasks), finished.task.label, "done", finished.result
                        )
                    )
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def close(self) -> None:
        self.access.cancelled.set()
        self.preparer.close()
        self.store.close()
        self.engine.close()
