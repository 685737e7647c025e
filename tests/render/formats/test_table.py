import re

import pytest

from reprorun.render import render_bisection, render_night, render_run
from reprorun.render.text import columns, plain
from tests.render.samples import bisection, cell, crash_run, hostile_run, night, run


@pytest.mark.parametrize("width", [60, 80, 120])
def test_nothing_is_wider_than_the_terminal(width):
    wide = run(cell(outcome="fail", stdout="日本語" * 90, variant={"K" * 90: "語" * 70}))
    pages = [render_run(each, "table", width=width) for each in (crash_run(), hostile_run(), wide)]
    pages += [
        render_night(night(), "table", width=width),
        render_bisection(bisection(), "table", width=width),
    ]
    assert max(columns(line) for page in pages for line in page.split("\n")) <= width


def test_a_usual_row_takes_one_line_of_80_columns():
    rows = render_run(crash_run(), "table", width=80).split("\n\n")[1].split("\n")
    assert len(rows) == 12
    assert " ".join(rows[1].split()) == "1 3.8.20 1 segfault 139 SIGSEGV 0.40s 1 0 yes"


def test_a_thousand_cells_keep_their_rows_above_a_short_summary():
    cells = (
        cell(
            n, outcome="fail" if n % 2 else "pass", signature=f"E{n}", stdout=str(n), variant={"SEED": str(n)}
        )
        for n in range(1, 1001)
    )
    grid, summary = render_run(run(*cells), "table", width=80).split("Of 1,000 cells")
    assert re.findall(r"(?m)^ *(\d+)  3", grid) == [str(n) for n in range(1, 1001)]
    assert summary.count("\n") < 100


def test_colour_adds_nothing_but_colour():
    coloured = render_run(crash_run(), "table", colour=True)
    assert "\x1b[32mpass\x1b[0m" in coloured
    assert plain(coloured).split() == render_run(crash_run(), "table").split()
