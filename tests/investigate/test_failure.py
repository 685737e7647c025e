from reprorun.investigate.failure import Failure
from reprorun.model.cell import Options
from reprorun.model.report import Repro, Symptom
from reprorun.model.result import CellResult


def ran(signature=None, outcome="fail", **more):
    return CellResult(1, "3.12.1", outcome, signature=signature, exit_code=1, **more)


def failure_of(*bad, symptoms=(), good=()):
    return Failure.of(Repro("r", {}, (), symptoms=symptoms), Options(), bad, good)


def test_only_the_commonest_failure_is_bad():
    failure = failure_of(ran("A"), ran("B"), ran("B"), ran(outcome="pass"))
    runs = [ran("B"), ran("A"), ran(outcome="pass"), ran(outcome="setup-error")]
    assert list(map(failure.answer, runs)) == ["bad", "inconclusive", "good", "inconclusive"]


def test_an_exit_code_alone_matches_nothing():
    assert failure_of(ran()).answer(ran()) == "inconclusive"


def test_installed_versions_are_no_part_of_the_identity_but_other_numbers_are():
    failure = failure_of(ran("E: lib 2.1 gave 0.5", packages={"lib": "2.1"}))
    assert failure.answer(ran("E: lib 2.0 gave 0.5", packages={"lib": "2.0"})) == "bad"
    assert failure.answer(ran("E: lib 2.0 gave 0.7", packages={"lib": "2.0"})) == "inconclusive"


def test_the_reported_exception_counts_wherever_it_is_raised():
    symptom = Symptom("exception", "KeyError", "'x'")
    shown = {"symptoms": {str(symptom): True}, "reproduced": True}
    failure = failure_of(ran("other"), ran("other"), ran("in new", **shown), symptoms=(symptom,))
    assert failure.answer(ran("in old", **shown)) == "bad"
    assert failure.answer(ran("other")) == "inconclusive"


def test_a_reported_crash_does_not_make_every_crash_the_same():
    shown = {"symptoms": {"segfault": True}, "reproduced": True}
    failure = failure_of(ran("here", "segfault", **shown), symptoms=(Symptom("crash", "segfault"),))
    assert failure.answer(ran("there", "segfault", **shown)) == "inconclusive"


def test_a_reported_warning_that_only_the_bad_end_shows_is_the_failure():
    good, bad = (ran(outcome="pass", symptoms={"Old": True, "New": new}) for new in (False, True))
    failure = failure_of(bad, good=[good])
    assert (failure.answer(good), failure.answer(bad)) == ("good", "bad")
