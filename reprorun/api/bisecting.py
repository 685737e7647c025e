"""`bisect`, and what it shares with `minimize`."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Unpack

from reprorun import investigate
from reprorun.api import arguments, sides
from reprorun.api.arguments import CellArguments, StrPath
from reprorun.api.comparing import unread_lines
from reprorun.api.rerun import rerun_command
from reprorun.api.running import Env, Tell
from reprorun.errors import SetupError
from reprorun.history import History
from reprorun.home import Home
from reprorun.investigate import Lab, Setup
from reprorun.model.bisection import Bisection, Minimized
from reprorun.model.result import CellResult, Run
from reprorun.model.task import Finished, Task
from reprorun.runner import Runner, Watcher


class SearchInterrupted(KeyboardInterrupt):
    """Ctrl-C. `result` is what was known by then, and the same call resumes from there."""

    def __init__(self, result: Bisection | Minimized) -> None:
        super().__init__()
        self.result = result


def bisect(
    source: StrPath,
    *,
    good: StrPath | Sequence[StrPath] = (),
    bad: StrPath | Sequence[StrPath] = (),
    good_date: str | date | None = None,
    bad_date: str | date | None = None,
    good_py: str | None = None,
    bad_py: str | None = None,
    py: str | Sequence[str] | None = None,
    freeze: StrPath | Sequence[StrPath] = (),
    env: Env = (),
    with_: StrPath | Sequence[StrPath] = (),
    as_of: str | date | Sequence[str | date] = (),
    script: str | None = None,
    file: StrPath | Sequence[StrPath] = (),
    jobs: int | None = None,
    engine: str = "auto",
    refresh: bool = False,
    home: StrPath | None = None,
    watch: Watcher | None = None,
    tell: Tell = lambda _: None,
    **cell_arguments: Unpack[CellArguments],
) -> Bisection:
    """Finds the changes that turn the good end into the bad one, and each cause's first bad release.

    Each argument is named after its flag. `watch` gets each probe's progress, and `tell` each notice. Bad input
    raises InputError, and a machine with no engine SetupError. An end that cannot be set up is a result.
    """
    options = arguments.read_options(**cell_arguments)
    axes = arguments.read_axes(py, env, with_, (), (), as_of)
    given = sides.read_sides((good, bad), (good_date, bad_date), (good_py, bad_py))
    own = [side.freeze for side in given if side.freeze]
    repro = arguments.read_repro(
        source, script, file, own if len(own) == 2 else arguments.read_freezes(freeze)
    )
    good_side, bad_side, either_order = sides.choose_freezes(*given, repro, source)
    located = Home.locate(home)
    with (
        Runner(located, engine, jobs, refresh=refresh, retry_builds=refresh) as runner,
        History(located.history) as history,
    ):
        *ends, notices = sides.make_ends(good_side, bad_side, axes, repro, runner.interpreters)
        unread = (line for each in own if len(own) == 1 for line in unread_lines(each))
        for notice in (*repro.notes, *unread, *notices):
            tell(notice)
        journal = investigate.open_journal(runner, history, "bisect", repro, options, ends)
        lab = Lab(runner, journal, repro, options, watch=watch, tell=tell)
        bisected = investigate.bisect(lab, *lab.plan(ends), either_order=either_order)
        tasks = [Task(number, repro, end.cell, options) for number, end in enumerate(ends, 1)]
        _, _, *words = rerun_command(repro.url or source, tasks, axes, freeze, file, script)
        named = (word for side in given for pair in side.words for word in pair)
        result = replace(bisected.result, rerun=("reprorun", "bisect", *named, *words))
        ran = zip(bisected.ends, (result.good, result.bad), strict=True)
        record(history, lab, result, [(setup, end.result) for setup, end in ran if end])
        if lab.interrupted:
            raise SearchInterrupted(result)
    return result


def record(
    history: History, lab: Lab, result: Bisection | Minimized, ran: Sequence[tuple[Setup, CellResult]]
) -> None:
    """As a run with the search's id, so that `show`, `shell` and `export` work on these cells."""
    run = Run(
        result.id,
        result.engine,
        result.started,
        result.name,
        cells=(),
        kind="bisect" if isinstance(result, Bisection) else "minimize",
        options=lab.options,
        rerun=result.rerun,
        dependencies_from=lab.repro.dependencies_from,
        url=lab.repro.url,
        planned=len(ran),
    )
    try:
        if ran:
            history.begin(run)
        for number, (setup, cell) in enumerate(ran, 1):
            task = Task(number, setup.repro or lab.repro, setup.cell, lab.options)
            history.record(run.id, Finished(task, replace(cell, number=number), setup.lock))
    except SetupError as error:
        lab.tell(f"This run is not recorded: {error}.")
