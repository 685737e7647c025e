import pytest

from reprorun.model.lock import Drift
from reprorun.render import render_run
from tests.render.samples import cell, run

REPORTED = {"variant": {"tiles": None}, "packages": {"tiles": "1.0"}}
LATEST = {"variant": {"tiles": "latest"}, "packages": {"tiles": "2.0"}}
MOVED = (Drift("python", "3.11.9", "3.13.1", "moved", "it must"),)


@pytest.mark.parametrize(
    ("reported", "varied", "finding"),
    [
        ("fail", LATEST, "It does not happen with tiles 2.0, the latest release"),
        ("fail", LATEST | {"outcome": "fail"}, "It still happens with tiles 2.0, the latest release"),
        ("fail", LATEST | {"outcome": "segfault"}, "It fails differently with tiles 2.0, the latest release"),
        (
            "fail",
            LATEST | {"python": "3.13.1", "drift": MOVED},
            "It does not happen with tiles 2.0, the latest release, on Python 3.13.1",
        ),
        ("fail", LATEST | {"variant": {"tiles": "fork"}}, "It does not happen with tiles 2.0 from fork"),
        ("pass", {"variant": {"tiles": "absent"}, "outcome": "fail"}, "It fails only without tiles"),
        ("fail", LATEST | {"outcome": "setup-error"}, None),
        ("flaky", LATEST, None),
        ("pass", LATEST, None),
        ("fail", LATEST | {"freeze": "another.txt"}, None),
    ],
)
def test_a_variant_is_compared_with_the_reported_cell(reported, varied, finding):
    text = render_run(run(cell(1, outcome=reported, **REPORTED), cell(2, **varied)), "markdown")
    assert [line for line in text.splitlines() if line.startswith("- It ")] == (
        [f"- {finding} (cell 2)."] if finding else []
    )


@pytest.mark.parametrize(
    ("outcomes", "heading"),
    [
        (["segfault"], "The script crashes on Python 3.11.9."),
        (["segfault", "fail", "pass"], "The script fails in 2 of 3 environments."),
        (["pass", "pass"], "The script runs to its end in both environments."),
        (["pass", "setup-error"], "Of 2 cells, 1 passed and 1 could not be set up."),
    ],
)
def test_a_replys_heading_says_what_happened(outcomes, heading):
    cells = [cell(number, outcome=outcome) for number, outcome in enumerate(outcomes, 1)]
    assert render_run(run(*cells), "markdown").startswith(f"### {heading}\n")
