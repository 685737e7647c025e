"""What an earlier release stored opens whole."""

import contextlib
import sqlite3
from pathlib import Path

from reprorun.api import looking
from reprorun.history import History


def test_format_1(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "history.sqlite3")) as connection:
        connection.executescript(Path(__file__).with_name("format-1.sql").read_text())
    broke, before, matrix = looking.runs(home=tmp_path)
    good, bad = looking.show(matrix.id, home=tmp_path).cells
    assert (good.outcome, good.stdout, good.variant) == ("pass", "Hello, &lt;you&gt;!\n", {"MODE": "1"})
    assert (bad.error, bad.packages["markupsafe"], bad.drift[0].name) == (
        "ImportError",
        "2.1.1",
        "setuptools",
    )
    with History(tmp_path / "history.sqlite3") as history:
        recipe = history.recipe(matrix.id, 2)
    assert (recipe.cell.env, recipe.lock.interpreter.abi, list(recipe.repro.files)) == (
        {"MODE": "1"},
        "cp39",
        ["repro.py"],
    )
    nights = [
        looking.night(looking.show(run.id, home=tmp_path), home=tmp_path).cells[0] for run in (before, broke)
    ]
    assert [cell.bucket for cell in nights] == [None, "FAILED"]
    assert [(culprit.name, culprit.first_bad) for culprit in nights[1].culprits] == [("markupsafe", "2.1.0")]
