"""Finds what broke a cell since its last good night: the script, its options, Python or a package."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from reprorun.errors import InputError, SetupError
from reprorun.history import Recipe
from reprorun.model.bisection import Bisection, Culprit
from reprorun.model.lock import Lock
from reprorun.model.result import CellResult
from reprorun.model.task import Finished, Task
from reprorun.nightly.changes import conditions, lock_changes
from reprorun.nightly.reruns import finishing
from reprorun.render.text import listing
from reprorun.runner import Executor

Bisect = Callable[[Task, Lock, Lock, float], Bisection]  # a task, the good and the bad lock, and seconds


@dataclass(frozen=True)
class Blame:
    culprits: tuple[Culprit, ...] = ()
    note: str | None = None


def find_blame(executor: Executor, bisect: Bisect, good: Recipe, bad: Finished, seconds: float) -> Blame:
    assert good.lock
    assert bad.lock
    deadline, task = time.monotonic() + seconds, bad.task
    edits = _edits(good, task)
    if not lock_changes(good.lock, bad.lock):
        if edits:
            return Blame(note=f"{edits} changed, and the lock did not.")
        return Blame(note="Its script, options and lock are unchanged, so the cause lies outside them.")
    if seconds <= 0:
        return Blame(
            note=f"{f'{edits} changed too. ' if edits else ''}No time was left to bisect; see --blame-time."
        )
    note = None
    if edits:
        suspect, note = _weigh_edits(executor, good, bad, edits)
        if suspect is None:
            return Blame(note=note)
        task = suspect
    try:
        found = bisect(replace(task, keep=None), good.lock, bad.lock, max(0, deadline - time.monotonic()))
    except (SetupError, InputError) as error:
        return Blame(note=f"The bisect could not run: {error}.")
    return Blame(found.culprits, " ".join(filter(None, (note, _unsettled(found)))) or None)


def _edits(good: Recipe, task: Task) -> str:
    """What the user changed, as the subject of a sentence."""
    before, after = vars(conditions(good.options)), vars(conditions(task.options))
    parts = ["the script"] * (
        (good.repro.files, good.repro.command) != (task.repro.files, task.repro.command)
    )
    parts += [f"the {key} option" for key in before if before[key] != after[key]]
    parts += ["the env option"] * (good.cell.env != task.cell.env)
    return listing(parts).capitalize()


def _weigh_edits(executor: Executor, good: Recipe, bad: Finished, edits: str) -> tuple[Task | None, str]:
    """Crosses the scripts with the locks. Returns a script that the change of lock alone breaks, if any."""

    def run(task: Task, lock: Lock | None) -> CellResult:
        options = replace(task.options, backtrace=False)
        (finished,) = finishing(executor, [replace(task, options=options, lock=lock, keep=None)])
        return finished.result

    new_script = run(bad.task, good.lock)
    if new_script.outcome == "pass":
        return bad.task, f"{edits} changed too, but it still passes with the last good lock."
    if new_script.failed and new_script.signature == bad.result.signature:
        return None, f"{edits} changed, and that is the cause: it fails alike with the last good lock."
    old = replace(
        bad.task, repro=good.repro, options=good.options, cell=replace(bad.task.cell, env=good.cell.env)
    )
    old_script = run(old, bad.lock)
    if old_script.failed and old_script.signature == bad.result.signature:
        return old, f"{edits} changed too, but it fails alike without that edit."
    if old_script.outcome == "pass":
        return None, f"{edits} changed, and without that edit it passes with tonight's lock."
    return None, f"{edits} changed along with the lock, and neither change alone gives this failure."


def _unsettled(found: Bisection) -> str | None:
    if found.status == "same":
        return "The two locks behave alike now, so the cause lies outside them."
    if found.status == "inconclusive":
        suspects = listing((change.name for change in found.suspects), most=8)
        return (found.reason or "The bisect was inconclusive.") + (
            suspects and f" Not ruled out: {suspects}."
        )
    return None
