"""Finds a recorded cell."""

from dataclasses import dataclass

from reprorun.errors import InputError
from reprorun.history import History
from reprorun.home import Home
from reprorun.model.result import CellResult, Run
from reprorun.model.task import Task


@dataclass(frozen=True)
class Recorded:
    run: Run
    result: CellResult
    task: Task  # with its lock


def find_cell(home: Home, name: str, number: int) -> Recorded:
    with History(home.history) as history:
        run = history.run(name)
        recipe = history.recipe(run.id, number)
    result = next(cell for cell in run.cells if cell.number == number)
    if recipe.lock is None:
        raise InputError(f"cell {number} of run {run.id} has no environment: {result.reason}")
    return Recorded(run, result, Task(number, recipe.repro, recipe.cell, recipe.options, lock=recipe.lock))
