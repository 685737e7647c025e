"""Whole nights, in real sandboxes."""

import json
import signal
import subprocess
import sys
import time
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from reprorun.api import looking
from reprorun.errors import InputError, SetupError
from reprorun.runner import Runner
from tests.support.index import make_sdist

BROKEN = {"lib/__init__.py": "raise ImportError('gone')"}


@pytest.fixture
def library(project, index):
    index.wheel("app", "1.0", requires=["lib"])
    index.wheel("lib", "1.0")
    project.script("import app, lib")
    project.suite(requirements=["app==1.0"])
    return project


def test_a_release_breaks_it_and_another_fixes_it(library, index, monkeypatch):
    monkeypatch.setattr("reprorun.retrying.ATTEMPTS", 1)
    assert library.night().exit_status == 0
    index.wheel("app", "2.0", requires=["lib"])
    index.wheel("lib", "1.1")
    for version in ("2.0", "2.1"):
        index.wheel("lib", version, files=BROKEN)
    night = library.night()
    (cell,) = night.cells
    assert (night.exit_status, cell.bucket, cell.result.packages) == (
        1,
        "FAILED",
        {"app": "1.0", "lib": "2.1"},
    )
    assert [(each.name, each.last_good, each.first_bad) for each in cell.culprits] == [("lib", "1.1", "2.0")]
    assert looking.night(looking.show()) == night

    index.fault = lambda handler: handler.answer(503, headers={"Retry-After": "0"}) or True
    outage = library.night()
    assert (outage.exit_status, outage.cells[0].bucket) == (3, None)
    index.fault = None
    again = library.cell()
    assert (again.bucket, again.streak, again.culprits) == ("BROKEN_TRUNK", 2, cell.culprits)

    index.wheel("lib", "2.2")
    assert library.cell().bucket == "FIXED"
    (timeline,) = looking.timelines("case")
    assert [each.bucket for each in timeline.nights] == ["FIXED", "BROKEN_TRUNK", None, "FAILED", None]
    assert [(each.good, each.bad) for each in timeline.nights[0].changes] == [("2.1", "2.2")]
    assert looking.timelines(night.id, 1) == [timeline]


def test_a_release_that_forgets_a_dependency_is_a_new_failure(library, index):
    library.night()
    index.wheel("lib", "2.0", files={"lib/__init__.py": "import forgotten"})
    cell = library.cell(blame_time=0)
    assert (cell.result.error, cell.bucket) == ("ModuleNotFoundError", "FAILED")


def test_an_edit_is_told_from_a_release(library, index):
    library.night()
    index.wheel("lib", "1.1")
    library.script("import app, lib\nraise KeyError(1)")
    cell = library.cell()
    assert (cell.culprits, cell.blame_note[:41]) == ((), "The script changed, and that is the cause")

    index.wheel("lib", "2.0", files=BROKEN)
    library.script("import app, lib  # harmless")
    cell = library.cell()
    assert [each.first_bad for each in cell.culprits] == ["2.0"]
    assert "still passes with the last good lock" in cell.blame_note


def test_a_pass_that_turns_into_a_timeout_is_blamed_on_the_option(project):
    project.script("import time; time.sleep(0.3)")
    project.night()
    project.suite(timeout=0.1)
    cell = project.cell()
    assert (cell.result.outcome, cell.bucket) == ("timeout", "FAILED")
    assert cell.blame_note == "The timeout option changed, and the lock did not."


def test_outcomes_that_differ_between_reruns_are_flaky(project, monkeypatch):
    """A sandbox remembers nothing, so the number of the run is handed in as the weather would be."""
    real, runs = Runner.run, []

    def run(runner, tasks, watch=None):
        runs.extend(tasks)
        numbered = [replace(task, cell=replace(task.cell, env={"RUN": str(len(runs))})) for task in tasks]
        return real(runner, numbered, watch)

    monkeypatch.setattr(Runner, "run", run)
    project.script("import os; assert os.environ['RUN'] == '3'")
    night = project.night()
    (cell,) = night.cells
    assert (night.exit_status, cell.bucket, cell.result.repeats) == (0, "FLAKY", ("fail", "fail", "pass"))


def test_a_replay_has_the_releases_and_the_python_of_its_day(library, index):
    index.wheel("lib", "2.0", day="2024-03-01", files=BROKEN)
    library.suite(requirements=["app==1.0"], python="3.11")
    cell = library.cell(as_of="2024-02-29")
    assert (cell.result.python, cell.result.packages["lib"]) == ("3.11.8", "1.0")
    cell = library.cell(as_of="2024-03-01", blame_time=0)
    assert (cell.bucket, str(cell.last_good), cell.culprits) == ("FAILED", "2024-02-29", ())
    assert "No time was left" in cell.blame_note


@pytest.mark.slow
def test_a_patch_release_of_python_is_blamed(project):
    project.script("import sys; assert sys.version_info < (3, 11, 7)")
    project.suite(python="3.11")
    assert project.cell(as_of="2023-09-15").result.python == "3.11.5"
    culprits = project.cell(as_of="2024-02-29").culprits
    assert [(each.name, each.last_good, each.first_bad) for each in culprits] == [
        ("python", "3.11.6", "3.11.7")
    ]


def test_a_pin_that_cannot_be_had_is_a_setup_error_beside_a_known_failure(library):
    library.script("raise KeyError(1)", "bug.py")
    bug = {"name": "bug", "script": "bug.py", "known": True}
    library.suite({"requirements": ["app==9.0"]}, bug)
    night = library.night()
    assert [(cell.result.outcome, cell.bucket) for cell in night.cells] == [
        ("setup-error", None),
        ("fail", "BROKEN_TRUNK"),
    ]
    assert night.exit_status == 3
    library.suite(bug | {"python": ["3.12"], "timeout": 9}, {"name": "new", "script": "gone.py"})
    assert library.cell(only="bug").streak == 2


def test_a_local_project_is_rebuilt_and_blamed(project, tmp_path):
    def edit(module):
        _, data = make_sdist("mine", "1.0", files={"mine.py": module})
        (tmp_path / "mine").mkdir(exist_ok=True)
        subprocess.run(["tar", "xz", "--strip-components=1", "-C", tmp_path / "mine"], input=data, check=True)

    edit("answer = 42")
    project.script("import mine; assert mine.answer == 42")
    project.suite(requirements=["./mine"])
    assert project.cell().result.outcome == "pass"
    edit("answer = 41")
    cell = project.cell()
    assert (cell.bucket, [(each.name, each.kind) for each in cell.changes]) == (
        "FAILED",
        [("mine", "source")],
    )
    assert [each.name for each in cell.culprits] == ["mine"]


def test_an_engine_that_cannot_be_opened_leaves_history_alone(project, own_home, cli, tmp_path):
    done = cli("nightly", "--engine", "docker", env={"DOCKER_HOST": f"unix://{tmp_path}/none"})
    assert (done.returncode, done.stdout, own_home.history.exists()) == (3, "", False)


def test_auto_does_not_change_engine_when_the_daemon_is_down(project, docker_engine, monkeypatch, tmp_path):
    assert project.night(engine="auto").engine == "docker"
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    with pytest.raises(SetupError, match="history is on docker"):
        project.night(engine="auto")
    assert len(looking.runs()) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": "cas"}, "it has case"),
        ({"as_of": "1.3.2022"}, "not a date"),
        ({"blame_time": -1}, "0 or more"),
    ],
)
def test_bad_usage_is_refused(project, options, message):
    with pytest.raises(InputError, match=message):
        project.night(**options)


def start(project):
    command = [sys.executable, "-m", "reprorun", "nightly", "--format", "json", "--jobs", "1"]
    return subprocess.Popen(
        command, cwd=project.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def read_until(process, text):
    assert any(text in line for line in process.stderr)


def test_overlapping_runs_take_turns_and_count_once(project, own_home):
    project.script("import time; time.sleep(0.5); raise KeyError(1)")
    project.suite(known=True)
    first = start(project)
    while not own_home.history.exists() and first.poll() is None:
        time.sleep(0.01)
    first.send_signal(signal.SIGSTOP)
    second = start(project)
    try:
        read_until(second, "waiting for it to end")
    finally:
        first.send_signal(signal.SIGCONT)
    assert [json.loads(each.communicate()[0])["cells"][0]["streak"] for each in (first, second)] == [1, 1]
    assert project.cell().streak == 2


def test_an_interrupted_night_keeps_its_finished_cells(project, cli):
    project.script("import time; time.sleep(60)", "slow.py")
    project.suite({}, {"name": "slow", "script": "slow.py"})
    process = start(project)
    read_until(process, ": pass")
    process.send_signal(signal.SIGTERM)
    document = json.loads(process.communicate()[0])
    assert (process.returncode, document["interrupted"], len(document["cells"])) == (130, True, 1)
    assert cli("show", "--format", "json").document == document


def test_every_report_of_a_real_night(project, cli, tmp_path):
    project.script("raise KeyError('<b>')")
    summary = tmp_path / "summary.md"
    summary.write_text("earlier step\n")
    done = cli("nightly", "--format", "json", env={"GITHUB_STEP_SUMMARY": str(summary)})
    (cell,) = done.document["cells"]
    assert (done.returncode, cell["repro"], cell["bucket"], cell["streak"]) == (1, "case", "FAILED", 1)
    assert summary.read_text() == "earlier step\n\n" + cli("show", "--format", "markdown").stdout
    assert ElementTree.fromstring(cli("show", "--format", "junit").stdout).get("failures") == "1"
    assert "KeyError: &#39;&lt;b&gt;&#39;" in cli("show", "--format", "html").stdout
    jobs = cli("show", "--format", "drci").stdout
    assert "1 failed job in 1 group" in cli("triage", "-", stdin=jobs).stdout
    (group,) = cli("triage", "-", "--format", "json", stdin=jobs).document["groups"]
    assert group["jobs"] == [f"{tmp_path.name} / case ({cell['python']})"]
    assert cli("show", "last", 1, "--format", "json").document == done.document
    assert "FAILED" in cli("history", "case").stdout
    assert cli("history", "last", 1, "--format", "json").document["cells"][0]["nights"][0]["streak"] == 1
    assert cli("history", "nobody").returncode == 2
