"""`minimize`."""

import os
import shlex
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Unpack

from reprorun import investigate
from reprorun.api import arguments, sides
from reprorun.api.arguments import CellArguments, StrPath
from reprorun.api.bisecting import SearchInterrupted, record
from reprorun.api.comparing import with_role
from reprorun.api.rerun import rerun_command
from reprorun.api.running import Env, Tell
from reprorun.errors import InputError
from reprorun.history import History
from reprorun.home import Home, write_atomically
from reprorun.index.settings import without_credentials
from reprorun.investigate import Lab, Setup
from reprorun.model.bisection import Minimized
from reprorun.model.cell import Needs
from reprorun.model.result import CellResult, Run
from reprorun.model.task import Task
from reprorun.runner import Axes, Runner, Watcher


def minimize(
    source: StrPath,
    *,
    write: StrPath | None = None,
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
) -> Minimized:
    """Finds the fewest pins that keep the failure, and checks them from scratch.

    `write` saves them: as a PEP 723 script if its name ends in .py, else as a freeze. The other arguments, and
    the errors, are as for `bisect`.
    """
    options = arguments.read_options(**cell_arguments)
    axes = arguments.read_axes(py, env, with_, (), (), as_of)
    repro = arguments.read_repro(source, script, file, arguments.read_freezes(freeze))
    failing = with_role(repro.environments, "bad", ", ".join(arguments.many(freeze)) or source)
    target = None if write is None else _target(write)
    as_script = target is not None and target.suffix == ".py"
    if as_script and any(entry.origin != "index" for entry in axes.given):
        raise InputError(f"{write} cannot carry a project given with --with; write a freeze instead")
    located = Home.locate(home)
    with (
        Runner(located, engine, jobs, refresh=refresh, retry_builds=refresh) as runner,
        History(located.history) as history,
    ):
        cell, notices = sides.one_cell(
            replace(axes, freezes=[failing]), repro, runner.interpreters, "minimize"
        )
        for notice in (*repro.notes, *notices):
            tell(notice)
        journal = investigate.open_journal(runner, history, "minimize", repro, options, cell)
        lab = Lab(runner, journal, repro, options, watch=watch, tell=tell)
        (whole,) = lab.plan([Setup(failing.label or "the whole environment", cell)])
        writer = _Writer(lab, target.name if target else "pins.txt")
        reduced = investigate.minimize(lab, whole, writer.as_script if as_script else writer.as_freeze)
        tasks = [Task(1, repro, cell, options)]
        _, _, *words = rerun_command(repro.url or source, tasks, axes, freeze, file, script)
        result = replace(reduced.result, rerun=("reprorun", "minimize", *words))
        if target and reduced.text is not None:
            write_atomically(target.resolve(), reduced.text.encode())
            own = Axes(cell.python, env=axes.env, given=[e for e in axes.given if e.origin != "index"])
            command = (
                rerun_command(target, tasks, own, (), (), None)
                if as_script
                else rerun_command(source, tasks, own, target, file, script)
            )
            again = f"This shows the failure: {shlex.join(command)}"
            result = replace(result, written=os.fspath(target), notes=(*result.notes, again))
        record(history, lab, result, reduced.ran)
        if lab.interrupted:
            raise SearchInterrupted(result)
    return result


def _target(write: StrPath) -> Path:
    """Checked before the search, which may be long."""
    target = Path(write)
    if target.is_dir() or not target.parent.is_dir() or not os.access(target.parent, os.W_OK):
        raise InputError(f"--write {write} cannot be written; name a file in a folder that exists")
    if os.path.lexists(target):
        raise InputError(f"--write {write} exists already; name a new file")
    return target


@dataclass(frozen=True)
class _Writer:
    """Each form is read back as `matrix` reads it, so that the check runs what the user will get."""

    lab: Lab
    name: str

    def as_freeze(self, kept: Setup, _: CellResult) -> tuple[str, Setup]:
        assert kept.lock
        needs = kept.cell.needs
        own = tuple(entry for entry in needs.given if entry.origin != "index")
        lines = [f"# Python {kept.cell.python}"]
        if self.lab.options.allow_urls:
            lines += [f"--extra-index-url {without_credentials(url)}" for url in needs.freeze.indexes]
            lines += [f"--find-links {without_credentials(url)}" for url in needs.freeze.find_links]
        lines += [
            f"{each.name} @ {each.origin}" if each.origin else f"{each.name}=={each.version}"
            for each in kept.lock.packages
            if all(entry.name != each.name for entry in own)
        ]
        text = "\n".join(lines) + "\n"
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, self.name).write_text(text, encoding="utf-8")
            (freeze,) = arguments.read_freezes(Path(folder, self.name))
        return text, Setup(self.name, replace(kept.cell, needs=Needs(freeze, own)))

    def as_script(self, kept: Setup, failure: CellResult) -> tuple[str, Setup]:
        from reprorun.handover.export import single_script
        from reprorun.handover.recorded import Recorded

        # Variables, arguments and --check stay on the command line, so that the script stays the user's own.
        bare = replace(self.lab.options, args=(), check=None)
        task = Task(1, self.lab.repro, replace(kept.cell, env={}), bare, lock=kept.lock)
        run = Run("", self.lab.runner.engine_name, datetime.now(UTC), self.name, ())
        text = single_script(Recorded(run, failure, task), self.lab.tell)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, self.name).write_text(text, encoding="utf-8")
            read = arguments.read_repro(Path(folder, self.name), None, (), ())
        cell = replace(kept.cell, needs=Needs(read.environments[0]))
        return text, Setup(self.name, cell, repro=replace(read, symptoms=self.lab.repro.symptoms))
