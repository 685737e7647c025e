import json

import pytest

from reprorun.errors import InputError
from reprorun.triage import triage


def job(name, line="Process completed with exit code 5.", context=()):
    return {"name": name, "conclusion": "failure", "failure_lines": [line], "failure_context": context}


SPREAD = [
    job("unit (3.12) / linux", "RuntimeError: Command docker exec 12ab34cd run failed with exit code 5"),
    job("unit (3.9) / macos", context=["+ python -m pytest tests"]),
    job("unit (3.12) / windows"),
]


def test_one_exit_code_is_one_group_whichever_runner_words_it():
    many, lone = triage(json.dumps({"FAILED": [job("docs", "KeyError: 'x'")], "FLAKY": SPREAD, "pending": 2}))
    assert (many.systems, many.pythons) == (("Linux", "macOS", "Windows"), ("3.9", "3.12"))
    assert "3 jobs end this way on 3 systems and 2 Pythons" in many.doubt
    assert "1 of these is pytest, which exits with 5 when it collects no tests" in many.hint
    assert (lone.failure.signature, lone.jobs[0].label, lone.doubt) == ("KeyError: 'x'", "FAILED", None)


@pytest.mark.parametrize("document", [{"FAILED": SPREAD}, {"FLAKY": SPREAD[:2]}, {"FLAKY": SPREAD[:1] * 3}])
def test_no_doubt_without_a_wide_spread_of_flaky_jobs(document):
    assert [group.doubt for group in triage(json.dumps(document))] == [None]


@pytest.mark.parametrize(
    "document",
    [{"4021": {"FLAKY": SPREAD}}, [{"FLAKY": SPREAD}], SPREAD, {"UNKNOWN": SPREAD, "FAILED": None}],
)
def test_the_shapes_that_jobs_come_in(document):
    (group,) = triage(json.dumps(document))
    assert [one.name for one in group.jobs] == [one["name"] for one in SPREAD]


def test_missing_fields_have_stand_ins():
    entry = {"jobName": "unit", "failure_lines": None, "failure_captures": "boom", "failure_context": None}
    (group,) = triage(json.dumps({"FAILED": [entry]}))
    assert (group.failure.signature, group.jobs[0].name, group.jobs[0].options) == ("boom", "unit", ())


def test_the_name_gives_the_python_and_a_conflict_is_noted():
    context = ["+ export PYTHON_VERSION=3.11"]
    (group,) = triage(json.dumps([job("unit (3.10)", context=context), job("unit", context=context)]))
    named, unnamed = group.jobs
    assert named.options == ("--py", "3.10", "--env", "PYTHON_VERSION=3.11")
    assert named.notes == ("Its name says Python 3.10, but it exports PYTHON_VERSION=3.11.",)
    assert (unnamed.python, unnamed.notes) == ("3.11", ())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"message": "Not Found"}', "no list of jobs"),
        ('{"FLAKY": [7]}', "Job 1 under 'FLAKY' has no name"),
        ('{"FAILED": [], "FLAKY": "many"}', "FLAKY must be a list"),
    ],
)
def test_other_json_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        triage(text)
