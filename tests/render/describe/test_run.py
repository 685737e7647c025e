from reprorun.model.cell import Options
from reprorun.model.lock import Drift
from reprorun.model.result import PlannedCell
from reprorun.render import render_cell, render_plan, render_run
from tests.render.samples import cell, crash_run, run


def test_a_crash_is_told_once_with_its_evidence():
    text = render_run(crash_run(), "table")
    for expected in (
        "Reproduced in cells 1-6.",
        "It crashes on 3.10 and older, in every variant.",
        'File "site-packages/tiles/grid.py", line 88 in resample',
        "Native stack, faulting in tiles:\n    blend_row",
        "Output before the crash:\n    loading 4 tiles",
        "cell 11: The script opened a connection. Pass --network.",
        "seen in cells 1-6: segfault",
        "moved in cells 1, 2: numpy 1.26.4 -> 1.24.4",
        "Dependencies come from freeze.txt.",
        "reprorun show r7 1",
    ):
        assert text.count(expected) == 1, expected


def test_exit_139_says_whether_the_signal_was_seen():
    text = render_run(run(cell(1, outcome="segfault"), cell(2, outcome="segfault", signal=None)), "table")
    assert "segfault 139 SIGSEGV" in text
    assert "segfault 139 (no SIGSEGV)" in text


def test_a_bare_exit_code_is_not_called_one_failure():
    bare = {"outcome": "fail", "signature": None, "error": None}
    assert "may be different failures" in render_run(run(cell(1, **bare), cell(2, **bare)), "table")


def test_an_interrupted_run_says_so():
    assert "Interrupted: 1 of 4 cells finished." in render_run(run(cell(), planned=4), "table")


def test_a_pass_with_nothing_to_check_claims_nothing():
    assert "does not rule out the bug" in render_run(run(cell()), "markdown")
    assert "rule out" not in render_run(run(cell(), options=Options(check="x == 1")), "markdown")
    assert render_run(run(cell(reproduced=False)), "markdown").startswith("### Not reproduced.\n")


def test_a_cell_that_never_ran_does_not_count_against_the_report():
    assert "Not reproduced" not in render_run(run(cell(outcome="setup-error", reproduced=False)), "table")


def test_notes_name_their_cells_unless_all_share_them():
    text = render_run(run(cell(1, notes=("Shared.",)), cell(2, notes=("Shared.", "Mine."))), "table")
    assert "  - Shared.\n  - cell 2: Mine.\n" in text


def test_the_reply_has_what_an_outsider_needs():
    text = render_run(crash_run(), "markdown")
    assert "| tiles | 2.1 |\n| numpy | 1.24.4 (cells 1, 2) and 1.26.4 (cells 3-10) |" in text
    assert "Linux x86_64, glibc 2.36; CPU features: avx2, fma" in text
    assert "\nreprorun matrix 'my repro.py' --py 3.8..3.12,3.14t\n" in text
    assert "six" not in text
    assert "reprorun show" not in text


def test_a_package_axis_shows_the_version_behind_it():
    cells = (
        cell(1, variant={"numpy": None}, packages={"numpy": "1.24.4"}),
        cell(2, variant={"numpy": "latest"}, packages={"numpy": "2.3.1"}),
        cell(3, outcome="setup-error", variant={"numpy": None}),
    )
    text = render_run(run(*cells), "table")
    assert all(value in text for value in ("1.24.4 (reported)", "2.3.1 (latest)", "as reported"))


def test_one_cell_is_shown_whole():
    log = "\n".join(f"line {number} " + "x" * 300 for number in range(500))
    drift = (Drift("appnope", "0.1", None, "dropped", "only for macOS"),)
    text = render_cell(run(cell(1), cell(2, stdout=log, drift=drift, packages={"six": "1.16"})), 2, "table")
    assert all(expected in text for expected in (*log.split("\n"), "only for macOS", "six==1.16"))


def test_a_plan_shows_drift_builds_and_refusals():
    drift = (Drift("numpy", "1.26.4", "1.24.4", "moved", "needs 3.9"),)
    cells = [
        PlannedCell(1, "3.8.20", packages={"gym": "0.21.0"}, drift=drift, pending=("gym",)),
        PlannedCell(2, "3.15", reason="No wheel."),
    ]
    text = render_plan(cells, "table")
    for expected in (
        "needs 3.9",
        "Source builds pending: gym.",
        "gym==0.21.0",
        "Cannot be set up: No wheel.",
    ):
        assert expected in text
