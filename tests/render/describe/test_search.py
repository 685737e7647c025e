from dataclasses import replace

import pytest

from reprorun.model.bisection import Culprit, Untested
from reprorun.model.report import Change
from reprorun.render import render_bisection, render_minimized
from reprorun.render.describe.culprits import blame
from tests.render.samples import CULPRIT, bisection, minimized

GAP = (Untested("2.0.2", "no build is available"),)
FIXED = Culprit("orjson", "3.9.0", "3.6.0", last_good="3.8.1", first_bad="3.8.0", direction="fixed")


@pytest.mark.parametrize(
    ("culprit", "words", "pin"),
    [
        (CULPRIT, "markupsafe 2.1.0 broke it; 2.0.1 is the last good release.", "markupsafe<2.1.0"),
        (replace(CULPRIT, yanked=True), "markupsafe 2.1.0 (yanked) broke it;", "markupsafe<2.1.0"),
        (
            replace(CULPRIT, untested=GAP),
            "A markupsafe release after 2.0.1, 2.1.0 at the",
            "markupsafe<=2.0.1",
        ),
        (FIXED, "It is fixed in orjson 3.8.1; 3.8.0 is the last bad release.", "orjson>=3.8.1"),
        (replace(FIXED, untested=GAP), "It is fixed in orjson 3.8.1 at the latest;", "orjson>=3.8.1"),
        (replace(FIXED, name="python"), "It is fixed in Python 3.8.1;", None),
        (replace(CULPRIT, first_bad="2.1.0+cu111"), "markupsafe 2.1.0+cu111 broke it", "markupsafe<2.1.0"),
        (Culprit("six", "1.15", "1.16"), "Moving six from 1.15 to 1.16 broke it.", "six==1.15"),
        (Culprit("six", None, "1.16"), "Adding six 1.16 broke it.", None),
        (Culprit("six", "1.16", None), "Removing six 1.16 broke it.", "six==1.16"),
    ],
)
def test_blame_and_pin(culprit, words, pin):
    assert blame([culprit]).startswith(words)
    assert culprit.pin == pin


def test_causes_that_fail_only_together():
    text = blame([CULPRIT, Culprit("six", None, "1.16")])
    assert text == "It fails only with these together: markupsafe 2.1.0 and adding six 1.16."


def test_a_finding_shows_its_evidence():
    culprits = (replace(CULPRIT, untested=GAP), Culprit("core", "1", "2", "companion"))
    text = render_bisection(bisection(culprits=culprits), "table")
    for expected in (
        "pin markupsafe<=2.0.1\n",
        "Only moving along: core from 1 to 2.",
        "markupsafe 2.0.2 could not be tested: no build is available",
        "4 of 5 runs",
        "TypeError: unrelated",
    ):
        assert expected in text


def test_an_inconclusive_bisect_blames_nothing():
    suspects = (Change("idna", "3.6", None, "removed"),)
    result = bisection(status="inconclusive", suspects=suspects, reason="Too flaky. Raise --repeat.")
    text = render_bisection(result, "markdown")
    assert "| idna | 3.6 | absent |" in text
    assert "Raise --repeat." in text
    assert "broke it" not in text
    assert "To avoid it" not in text


def test_exit_statuses():
    assert [bisection(status=each).exit_status for each in ("found", "same", "inconclusive")] == [0, 1, 3]
    assert [minimized(status=s).exit_status for s in ("found", "nothing-fails", "inconclusive")] == [0, 1, 3]


def test_minimized_keeps_the_private_path_out_of_a_reply():
    result = minimized(written="/home/me/small.txt")
    assert "Written to /home/me/small.txt" in render_minimized(result, "table")
    reply = render_minimized(result, "markdown")
    assert "The failure stays with 2 of 413 pins." in reply
    assert "jinja2==2.11.3\nmarkupsafe==2.1.0" in reply
    assert "/home/me" not in reply
