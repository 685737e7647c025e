import pytest

from reprorun.render import render_run
from reprorun.render.describe.output import short_diff
from tests.render.samples import cell, run


def table(first, second):
    return render_run(run(cell(1, "3.8.20", **first), cell(2, "3.11.8", **second)), "table")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("<A object at 0x7f3a5c1d2740>", "<A object at 0x00005581aa01>"),
        ("pointer 0x7f3a5c1d2740", "pointer 0x55d0c81d2a10"),
        (
            "/opt/reprorun/envs/a1/lib/python3.8/site-packages/x.py",
            "/opt/reprorun/envs/b2/lib/python3.13t/site-packages/x.py",
        ),
        (
            "/opt/reprorun/prefixes/p-3.8-a/lib/python3.8/os.py",
            "/opt/reprorun/prefixes/pp-b/lib/pypy3.9/os.py",
        ),
        ("/opt/reprorun/envs/a1/bin/python3.8", "/opt/reprorun/envs/b2/bin/python"),
    ],
)
def test_addresses_and_our_paths_are_no_difference(first, second):
    assert "differs" not in table({"stdout": first}, {"stdout": second})


@pytest.mark.parametrize(("first", "second"), [("crc 0xdeadbeef", "crc 0xdeadbee0"), ("/data/a", "/data/b")])
def test_the_scripts_own_values_are_a_difference(first, second):
    text = table({"stdout": first}, {"stdout": second})
    assert "Output differs in passing cell 2 (on 3.11)" in text
    assert f"    - {first}\n    + {second}\n" in text


def test_a_warning_is_shown_once_with_its_cells():
    warned = {
        "warnings": ("UserWarning: stale\nmore",),
        "stderr": "/work/a.py:3: UserWarning: stale\nmore\n  f()\n",
    }
    text = table({}, warned)
    assert "Warnings only in passing cell 2 (on 3.11)\n  - UserWarning: stale more" in text
    assert "Standard error" not in text


def test_other_standard_error_is_compared():
    assert "Standard error differs in passing cell 2" in table({}, {"stderr": "falling back\n"})


def test_a_diff_finds_a_late_change_in_a_long_log():
    before = "same\n" * 100_000
    assert short_diff(before + "a\n", before + "b\n") == "  same\n- a\n+ b"


def test_a_diff_shows_where_long_lines_part():
    removed, added = short_diff("0" * 5000 + "left", "0" * 5000 + "right").split("\n")
    assert removed.endswith("0left")
    assert added.endswith("0right")


def test_a_diff_is_short():
    diff = short_diff("a\nb\n" * 50_000, "b\nc\n" * 50_000)
    assert len(diff.split("\n")) < 25
    assert diff.endswith("...")
