from xml.etree.ElementTree import fromstring

from reprorun.render import render_night, render_run
from tests.render.samples import cell, hostile_run, night, run


def totals(suite):
    return [int(suite.get(key)) for key in ("tests", "failures", "errors", "skipped")]


def test_any_output_gives_valid_xml():
    (suite,) = fromstring(render_run(hostile_run(), "junit").encode())
    assert totals(suite) == [5, 2, 1, 0]
    assert [each.get("type") for each in suite.iter("failure")] == ["fail", "segfault"]
    assert suite[4].find("error").get("type") == "setup-error"
    assert "<script>" in suite[0].findtext("system-out")


def test_an_interrupted_run_is_not_green():
    assert totals(fromstring(render_run(run(cell(), planned=3), "junit"))[0]) == [2, 0, 1, 0]


def test_only_new_failures_fail_a_night():
    (suite,) = fromstring(render_night(night(), "junit"))
    assert totals(suite) == [8, 1, 1, 3]
    assert "markupsafe 2.1.0 broke it" in suite[0].findtext("failure")
    assert suite[1].find("skipped").get("message") == "BROKEN_TRUNK: SIGSEGV in resample"
