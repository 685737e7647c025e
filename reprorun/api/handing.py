"""`shell` and `export`."""

import shlex
from collections.abc import Callable
from pathlib import Path

from reprorun.api.arguments import StrPath
from reprorun.handover.recorded import find_cell
from reprorun.home import Home
from reprorun.runner import Runner
from reprorun.sandbox import Terminal

Tell = Callable[[str], None]


def shell(
    run: str,
    cell: int,
    terminal: Terminal,
    *,
    term: str = "dumb",
    commands: bytes | None = None,
    engine: str | None = None,
    home: StrPath | None = None,
    tell: Tell = lambda _: None,
) -> int:
    """Opens a shell in a recorded cell's sandbox, on the engine that ran it, and returns its exit status."""
    from reprorun.handover.shell import open_shell

    located = Home.locate(home)
    recorded = find_cell(located, run, cell)
    task, told = recorded.task, set()

    def stage(name: str) -> None:
        if name != "running" and (name := name.rstrip("0123456789/ ")) not in told:
            told.add(name)
            tell(f"{name[0].upper()}{name[1:]} ...")

    with Runner(located, engine or recorded.run.engine) as runner:
        if commands is None:
            tell(
                f"Cell {cell} of run {recorded.run.id}, on {runner.engine_name}. What you write here is not kept."
            )
            tell(f"The script: {shlex.join((*task.repro.command, *task.options.args))}")
        return open_shell(runner, task, terminal, term, commands, stage)


def export(
    run: str, cell: int, folder: StrPath, *, home: StrPath | None = None, tell: Tell = lambda _: None
) -> None:
    """Writes a Dockerfile, a lock with hashes, the files and a README into a new or empty folder."""
    from reprorun.handover.export import write_folder

    located = Home.locate(home)
    write_folder(located, find_cell(located, run, cell), Path(folder), tell)


def export_script(run: str, cell: int, *, home: StrPath | None = None, tell: Tell = lambda _: None) -> str:
    """The cell as one script with PEP 723 metadata."""
    from reprorun.handover.export import single_script

    return single_script(find_cell(Home.locate(home), run, cell), tell)
