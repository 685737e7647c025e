"""`nightly`."""

import contextlib
import math
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from pathlib import Path

from reprorun.api import arguments
from reprorun.api.arguments import Many, StrPath
from reprorun.api.executors import open_executor
from reprorun.api.nightly_suite import read_entry
from reprorun.api.rerun import public_path
from reprorun.api.running import Tell, keep_folder
from reprorun.errors import InputError, SetupError
from reprorun.history import History
from reprorun.history.ledger import Ledger
from reprorun.history.suites import SuiteIdentity, enrol_suite, find_suite
from reprorun.home import Home
from reprorun.model.bisection import Bisection
from reprorun.model.lock import Lock
from reprorun.model.night import Night
from reprorun.model.task import Task
from reprorun.nightly.cells import Watched, suite_cells
from reprorun.nightly.identity import identify
from reprorun.nightly.night import NightRun
from reprorun.nightly.suite import FILE_NAME, Suite, read_suite
from reprorun.runner import Executor, Runner, Watcher
from reprorun.sandbox import ENGINES

BLAME_SECONDS = 1800


class NightInterrupted(KeyboardInterrupt):
    """Ctrl-C. `night` holds the cells that had finished, which are recorded."""

    def __init__(self, night: Night) -> None:
        super().__init__()
        self.night = night


def nightly(
    suite: StrPath = FILE_NAME,
    *,
    as_of: str | date | None = None,
    only: Many = (),
    blame_time: float = BLAME_SECONDS,
    keep: StrPath | None = None,
    jobs: int | None = None,
    engine: str = "auto",
    cluster: str | None = None,
    home: StrPath | None = None,
    watch: Watcher | None = None,
    tell: Tell = lambda _: None,
) -> Night:
    """Runs a suite, records it, and says what changed. Each argument is named after its flag.

    Bad input raises InputError, and an engine that cannot be opened SetupError. Neither touches history.
    """
    requested = time.time()
    day = None if as_of is None else arguments.read_date(as_of, "--as-of")
    if not 0 <= blame_time < math.inf:
        raise InputError(f"--blame-time {blame_time:g} must be 0 or more seconds")
    read, names = read_suite(Path(suite)), arguments.many(only)
    repros = _read_repros(read, names)
    identity, kept, located = identify(read, repros), keep_folder(keep), Home.locate(home)
    with _turn(located, tell), contextlib.ExitStack() as stack:
        executor = _open_executor(stack, located, engine, jobs, identity, cluster, tell)
        cells, notes = suite_cells(repros, executor.interpreters, day, kept)
        history = stack.enter_context(History(located.history))
        chosen = executor.engine_name if engine == "auto" and executor.engine_name in ENGINES else None
        started = datetime.now(UTC)
        blank = Night(
            *(History.new_id(started), executor.engine_name, started, read.name, (), day),
            notes=tuple(notes),
            rerun=_rerun_command(read, day, names),
            planned=len(cells),
        )
        ledger = Ledger(history, enrol_suite(history, identity, chosen), blank, requested)
        run = NightRun(cells, executor, ledger, tell)
        try:
            run.run_cells(watch)
            run.rerun_new_failures()
            run.blame_new_failures(_Bisector(stack, executor, located, history), blame_time)
        except KeyboardInterrupt:
            run.close("It was interrupted, so the next night reports its new failures and fixes again.")
            raise NightInterrupted(run.night) from None
        run.conclude()
        return run.night


def _read_repros(suite: Suite, only: Sequence[str]) -> list[Watched]:
    if not suite.entries:
        raise InputError(f"{suite.path} has no [[repro]]; `reprorun watch last` adds the last run")
    names = [entry.name for entry in suite.entries]
    for name in only:
        if name not in names:
            raise InputError(f"{suite.path} has no repro {name!r}; it has {', '.join(names[:20])}")
    return [read_entry(suite, entry) for entry in suite.entries if not only or entry.name in only]


@contextlib.contextmanager
def _turn(home: Home, tell: Tell) -> Iterator[None]:
    """Nights on one home take turns. The kernel drops the lock with its holder, so a killed run leaves none."""
    from filelock import FileLock, Timeout

    lock = FileLock(home.data / "nightly.lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        tell("Another nightly run is using this home; waiting for it to end.")
        held = lock.acquire()
    with held:
        yield


def _open_executor(
    stack: contextlib.ExitStack,
    home: Home,
    engine: str,
    jobs: int | None,
    identity: SuiteIdentity,
    cluster: str | None,
    tell: Tell,
) -> Executor:
    """`auto` stays with its first choice: else a daemon that is down would move the suite to an empty history."""
    usual = None
    if engine == "auto" and home.history.exists():
        with History(home.history) as history:
            usual = find_suite(history, identity)[1]
    try:
        return stack.enter_context(open_executor(home, usual or engine, jobs, cluster, tell, refresh=True))
    except SetupError as error:
        if usual is None:
            raise
        raise SetupError(f"{error}. This suite's history is on {usual}; --engine chooses another") from None


class _Bisector:
    """Bisects on this machine, whatever ran the cells."""

    def __init__(self, stack: contextlib.ExitStack, executor: Executor, home: Home, history: History) -> None:
        self._stack, self._home, self._history = stack, home, history
        self._runner = executor if isinstance(executor, Runner) else None

    def __call__(self, task: Task, good: Lock, bad: Lock, seconds: float) -> Bisection:
        from reprorun import investigate

        self._runner = self._runner or self._stack.enter_context(Runner(self._home, refresh=True))
        return investigate.blame(
            self._runner, self._history, task.repro, task.cell, task.options, good, bad, seconds=seconds
        )


def _rerun_command(suite: Suite, day: date | None, only: Sequence[str]) -> tuple[str, ...]:
    words = ["--as-of", str(day)] if day else []
    words += [word for name in only for word in ("--only", name)]
    path = public_path(suite.path)
    return "reprorun", "nightly", *words, *([path] if path != FILE_NAME else [])
