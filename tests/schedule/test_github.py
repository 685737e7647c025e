import subprocess
from datetime import time
from pathlib import Path

import pytest
import yaml

from reprorun.errors import InputError
from reprorun.schedule import github_workflow, write_files
from tests.support.programs import program

SUITE = Path("-my $suite: 100% #1/'é\".toml")
SOURCE = "reprorun @ git+https://example.org/reprorun.git@v1#egg=$x"


@pytest.fixture
def files():
    return github_workflow(SUITE, time(3, 7), SOURCE, env={"ON": "no", "REPRORUN_HOME": "/elsewhere"})


@pytest.fixture
def workflow(files):
    return yaml.safe_load(files["reprorun-nightly.yml"])


def test_actionlint_accepts_it(tmp_path, files):
    command = [program("actionlint"), *write_files(tmp_path, files)]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "")


def test_the_steps_get_their_arguments_whole(workflow):
    job = workflow["jobs"]["nightly"]
    assert job["env"] == {"ON": "no", "REPRORUN_SOURCE": SOURCE, "REPRORUN_SUITE": str(SUITE)}
    stand_ins = 'python() { printf "%s\\n" "$@"; }; reprorun() { python "$@"; }'
    script = "\n".join([stand_ins, *(step["run"] for step in job["steps"] if "run" in step)])
    words = subprocess.check_output(["/bin/sh", "-c", script], env=job["env"], text=True).splitlines()
    assert words == ["-m", "pip", "install", "--", SOURCE, "nightly", "--engine", "docker", "--", str(SUITE)]


def test_history_is_saved_after_a_failure_and_restored_by_the_next_run(workflow):
    restore, run, save = workflow["jobs"]["nightly"]["steps"][-3:]
    assert save["if"].startswith("always()")
    assert (
        restore["with"]["path"] == save["with"]["path"] == run["env"]["REPRORUN_HOME"] + "/history.sqlite3*"
    )
    assert save["with"]["key"].startswith(restore["with"]["restore-keys"])
    assert "github.run_attempt" in save["with"]["key"]


def test_it_runs_daily_and_one_at_a_time(workflow):
    assert workflow[True]["schedule"] == [{"cron": "7 3 * * *"}]  # YAML 1.1 reads `on` as true
    assert workflow["concurrency"] == {"group": "reprorun-nightly", "cancel-in-progress": False}


@pytest.mark.parametrize(
    ("suite", "source", "message"),
    [
        ("/abs/reprorun.toml", ".", "inside the repository"),
        ("../reprorun.toml", ".", "inside the repository"),
        ("${{ github.token }}", ".", "expression"),
        ("reprorun.toml", " ", "needs a source"),
        ("reprorun.toml", "git+https://abc123@example.org/r.git", "credential"),
    ],
)
def test_what_a_runner_cannot_use_is_refused(suite, source, message):
    with pytest.raises(InputError, match=message):
        github_workflow(Path(suite), time(3), source)
