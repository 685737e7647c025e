import json

from reprorun.render import render_night, render_run
from tests.render.samples import cell, night, run

JOB_FIELDS = {
    *("workflowId", "id", "runnerName", "authorEmail", "name", "jobName", "conclusion", "completed_at"),
    *("html_url", "head_branch", "pr_number", "head_sha", "time"),
    *("failure_captures", "failure_lines", "failure_context"),
}


def test_a_night_has_a_job_for_each_failing_cell():
    document = json.loads(render_night(night(), "drci"))
    assert {bucket: [job["jobName"] for job in jobs] for bucket, jobs in document.items()} == {
        "FAILED": ["templates (3.9.23)"],
        "FLAKY": ["pool (3.11.9)"],
        "BROKEN_TRUNK": ["tiles (3.10.18)"],
        "UNSTABLE": ["plots (3.11.9)"],
    }
    job = document["BROKEN_TRUNK"][0]
    assert job.keys() >= JOB_FIELDS
    assert job["failure_captures"] == ["SIGSEGV in resample"]
    assert job["completed_at"] == "2025-03-02T03:17:00Z"


def test_a_plain_run_has_only_new_and_flaky_failures():
    outcomes = ("pass", "fail", "timeout", "flaky", "setup-error")
    document = json.loads(render_run(run(*(cell(n, outcome=o) for n, o in enumerate(outcomes, 1))), "drci"))
    assert [len(jobs) for jobs in document.values()] == [2, 1, 0, 0]
    assert len({job["id"] for jobs in document.values() for job in jobs}) == 3
