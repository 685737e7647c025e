"""Runs new failures again under the same lock, to tell a regression from a flake."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reprorun.model.result import CellResult
from reprorun.model.task import Finished, Task
from reprorun.runner import Executor, Watcher
from reprorun.verdict import combine

MOST_RERUNS = 6


def finishing(executor: Executor, tasks: Sequence[Task], watch: Watcher | None = None) -> Iterator[Finished]:
    with contextlib.closing(executor.run(tasks, watch)) as results:  # type: ignore[type-var]
        yield from results


def rerun(
    executor: Executor, failures: Sequence[Finished]
) -> Iterator[tuple[CellResult, frozenset[str | None]]]:
    """Yields each one's result over all its runs, and their signatures, as soon as it is settled."""
    runs = {each.task.number: [each.result] for each in failures}
    tasks = {
        each.task.number: replace(
            each.task,
            lock=each.lock,
            keep=None,
            options=replace(each.task.options, repeat=1, backtrace=False),
        )
        for each in failures
    }
    while tasks:
        for finished in finishing(executor, list(tasks.values())):
            results = runs[finished.task.number]
            results.append(finished.result)
            together = combine(results)
            if together.outcome == "flaky" or len(results) > MOST_RERUNS or not finished.result.failed:
                del tasks[finished.task.number]
                # The first run is the one whose files were kept, and whose native stack was taken.
                shown = replace(results[0], outcome=together.outcome, repeats=together.repeats)
                yield shown, frozenset(result.signature for result in results if result.failed)
