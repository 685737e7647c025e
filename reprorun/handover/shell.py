"""A shell in place of a cell's script."""

import shlex
from dataclasses import replace

from reprorun.errors import SetupError
from reprorun.guest.layout import HOME, RUN
from reprorun.model.task import Task
from reprorun.runner import Runner
from reprorun.runner.cell import script_job
from reprorun.sandbox import Job, Stage, Terminal

_FOREVER = 365 * 24 * 3600
_COMMANDS = f"{RUN}/commands"


def open_shell(
    runner: Runner, task: Task, terminal: Terminal, term: str, commands: bytes | None, stage: Stage
) -> int:
    """Returns the shell's exit status. With `commands` it reads those, and nothing is typed."""
    assert task.lock
    contents = runner.preparer.realise(task.lock, task.options, stage).contents
    job = script_job(task, task.options.memory or runner.usable_memory)
    job = _typed(job, task.number) if commands is None else _piped(job, commands)
    job = replace(job, env={"TERM": term, **job.env}, timeout=_FOREVER, expect=None, terminal=terminal)
    ended = runner.store.run(contents, job, stage)
    if ended.problem or ended.status is None:
        raise SetupError(ended.problem)
    if ended.stopped:
        raise SetupError(f"the shell was ended at the cell's {ended.stopped} limit")
    return ended.status if ended.status >= 0 else 128 - ended.status


def _typed(job: Job, number: int) -> Job:
    files = {
        f"{HOME}/.bashrc": f"PS1='(cell {number}) \\w\\$ '\n".encode(),
        f"{HOME}/.bash_history": f"{shlex.join(job.argv)}\n".encode(),  # the up arrow brings the script
    }
    return replace(job, argv=("/bin/bash", "-i"), files={**job.files, **files})


def _piped(job: Job, commands: bytes) -> Job:
    """The terminal only carries the output, unchanged and as it comes."""
    argv = ("/bin/sh", "-c", f"/bin/stty -opost; exec /bin/bash <{_COMMANDS}")
    return replace(job, argv=argv, files={**job.files, _COMMANDS: commands})
