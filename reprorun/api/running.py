"""`matrix` and `plan`."""

import contextlib
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Unpack

from reprorun.api import arguments
from reprorun.api.arguments import CellArguments, Many, StrPath
from reprorun.api.executors import open_executor
from reprorun.api.rerun import rerun_command
from reprorun.errors import InputError, SetupError
from reprorun.history import History
from reprorun.home import Home
from reprorun.index.access import IndexAccess
from reprorun.model.lock import Platform
from reprorun.model.result import PlannedCell, Run
from reprorun.model.task import Task
from reprorun.planning.interpreters import Interpreters
from reprorun.runner import Executor, Watcher, expand
from reprorun.runner.cell import ask, python_drift
from reprorun.runner.preparing import Preparer
from reprorun.sandbox import Capabilities, open_engine

Tell = Callable[[str], None]
Env = Many | Mapping[str, str | Sequence[str | None] | None]

SOURCES = "Dependencies come from"


class Interrupted(KeyboardInterrupt):
    """Ctrl-C. `run` holds the cells that had finished, which are recorded."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run


def matrix(
    source: StrPath,
    *,
    py: Many | None = None,
    freeze: StrPath | Sequence[StrPath] = (),
    env: Env = (),
    with_: StrPath | Sequence[StrPath] = (),
    without: Many = (),
    latest: Many = (),
    as_of: str | date | Sequence[str | date] = (),
    script: str | None = None,
    file: StrPath | Sequence[StrPath] = (),
    keep: StrPath | None = None,
    jobs: int | None = None,
    engine: str = "auto",
    cluster: str | None = None,
    refresh: bool = False,
    home: StrPath | None = None,
    watch: Watcher | None = None,
    tell: Tell = lambda _: None,
    **cell_arguments: Unpack[CellArguments],
) -> Run:
    """Runs every cell, records the run and returns it. Each argument is named after its flag.

    `watch` gets each cell's progress, and `tell` each notice. Bad input raises InputError, and a machine with no
    engine SetupError. A cell that cannot be set up is a result.
    """
    options = arguments.read_options(**cell_arguments)
    axes = arguments.read_axes(py, env, with_, without, latest, as_of)
    repro = arguments.read_repro(source, script, file, arguments.read_freezes(freeze))
    kept = keep_folder(keep)
    located = Home.locate(home)
    with open_executor(
        located, engine, jobs, cluster, tell, refresh=refresh, retry_builds=refresh, gpus=options.gpus
    ) as runner:
        cells, notices = expand(axes, repro, runner.interpreters)
        for notice in (*repro.notes, *notices, f"{SOURCES} {repro.dependencies_from}."):
            tell(notice)
        tasks = [
            Task(number, repro, cell, options, kept and os.path.join(kept, str(number)))
            for number, cell in enumerate(cells, 1)
        ]
        started = datetime.now(UTC)
        run = Run(
            History.new_id(started),
            runner.engine_name,
            started,
            repro.name,
            cells=(),
            options=options,
            rerun=rerun_command(repro.url or source, tasks, axes, freeze, file, script),
            dependencies_from=repro.dependencies_from,
            url=repro.url,
            keep=kept,
            planned=len(tasks),
        )
        with History(located.history) as history:
            return run_recorded(run, tasks, runner, history, watch, tell)


def run_recorded(
    run: Run, tasks: Sequence[Task], executor: Executor, history: History, watch: Watcher | None, tell: Tell
) -> Run:
    """Records each cell as it finishes. A history that cannot be written does not cost the verdicts."""
    results, recording = {}, True
    history.begin(run)
    try:
        with contextlib.closing(executor.run(tasks, watch)) as finishing:  # type: ignore[type-var]
            for finished in finishing:
                results[finished.task.number] = finished.result
                try:
                    if recording:
                        history.record(run.id, finished)
                except SetupError as error:
                    recording = False
                    tell(f"This run is not recorded whole: {error}.")
    except KeyboardInterrupt:
        raise Interrupted(replace(run, cells=tuple(results[number] for number in sorted(results)))) from None
    return replace(run, cells=tuple(results[number] for number in sorted(results)))


def keep_folder(keep: StrPath | None) -> str | None:
    if keep is None:
        return None
    try:
        Path(keep).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--keep {keep} cannot be a folder: {error.strerror}") from None
    return os.path.abspath(keep)


def plan(
    source: StrPath,
    *,
    py: Many | None = None,
    freeze: StrPath | Sequence[StrPath] = (),
    env: Env = (),
    with_: StrPath | Sequence[StrPath] = (),
    without: Many = (),
    latest: Many = (),
    as_of: str | date | Sequence[str | date] = (),
    script: str | None = None,
    file: StrPath | Sequence[StrPath] = (),
    engine: str = "auto",
    refresh: bool = False,
    home: StrPath | None = None,
    tell: Tell = lambda _: None,
    **cell_arguments: Unpack[CellArguments],
) -> tuple[PlannedCell, ...]:
    """What each cell would install, and its drift. Builds and installs nothing. The source may be a freeze."""
    options = arguments.read_options(**cell_arguments)
    axes = arguments.read_axes(py, env, with_, without, latest, as_of)
    repro = arguments.read_plannable(source, script, file, arguments.read_freezes(freeze))
    located = Home.locate(home)
    access = IndexAccess(located, refresh=refresh)
    capabilities = _capabilities(engine, located, tell)
    interpreters = Interpreters(located, capabilities.platform, refresh=refresh)
    cells, notices = expand(axes, repro, interpreters)
    for notice in (*repro.notes, *notices):
        tell(notice)
    tasks = [Task(number, repro, cell, options) for number, cell in enumerate(cells, 1)]
    preparer = Preparer(access, capabilities, None, retry_builds=refresh)
    pool = ThreadPoolExecutor(4)
    try:
        return tuple(pool.map(lambda task: _plan_cell(task, interpreters, preparer), tasks))
    finally:
        access.cancelled.set()
        pool.shutdown(wait=False, cancel_futures=True)
        preparer.close()


def _capabilities(engine: str, home: Home, tell: Tell) -> Capabilities:
    """A plan needs only the engine's platform, so a machine without one can still have it."""
    try:
        with contextlib.closing(open_engine(engine, home)) as opened:
            return opened.capabilities
    except SetupError:
        if engine != "auto":
            raise
    platform = Platform({"arm64": "aarch64"}.get(os.uname().machine, os.uname().machine), "glibc 2.36")
    tell(f"No engine is usable here, so this plan is for Docker's default image on {platform.architecture}.")
    return Capabilities(
        "docker", "", platform, 1, 0, installs_apt=True, has_compiler=False, limits_memory=True
    )


def _plan_cell(task: Task, interpreters: Interpreters, preparer: Preparer) -> PlannedCell:
    planned = PlannedCell(task.number, task.cell.python, task.cell.needs.freeze.label, task.cell.variant)
    try:
        question = ask(task, interpreters, preparer)
        lock, pending = preparer.plan(question)
    except SetupError as error:
        return replace(planned, reason=str(error))
    return replace(
        planned,
        python=str(lock.interpreter),
        packages=lock.versions,
        drift=(*python_drift(task, interpreters, lock.interpreter), *lock.drift),
        pending=tuple(package.name for package in pending),
        notes=lock.notes,
    )
