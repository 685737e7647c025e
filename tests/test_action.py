"""The GitHub Action: its own shell steps run here, against a GitHub on loopback."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.programs import program

ROOT = Path(__file__).parents[1]
WORKFLOW = (ROOT / "examples/answer-issue.yml").read_text()
STEPS = {
    step.get("name"): step for step in yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
}
BODY = "It fails on Python 3.12 $(touch pwned) `touch pwned`\n\n```python\nimport os\nprint(os.environ)\n1 / 0\n```"


def run_step(name, folder, **env):
    files = {"GITHUB_OUTPUT": f"{folder}/outputs", "GITHUB_STEP_SUMMARY": f"{folder}/summary"}
    env = os.environ | files | {"RUNNER_TEMP": str(folder), "GITHUB_ACTION_PATH": str(ROOT)} | env
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"]]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


@pytest.fixture
def answer(serve, any_engine, tmp_path):
    """answer(body) runs the main step on an issue with that text."""
    github = serve()
    (tmp_path / "reprorun-venv").symlink_to(sys.prefix)

    def run_issue(body, **env):
        issue = json.dumps({"title": '"; touch pwned #', "body": body, "comments": 0}).encode()
        github.fault = lambda handler: handler.answer(200, issue) or True
        url = f"{github.base.rpartition('/')[0]}/owner/project/issues/1"
        given = {
            "ISSUE": url,
            "OPTIONS": f"--engine={any_engine}\n\n  --expect=by zero\n",
            "GITHUB_TOKEN": "t0k3n",
        }
        return run_step("Run the issue", tmp_path, GITHUB_API_URL=github.base, **given | env)

    return run_issue


def test_a_failing_script_is_an_answer(answer, tmp_path):
    done = answer(BODY)
    assert done.returncode == 0, done.stdout
    outputs = dict(line.split("=") for line in (tmp_path / "outputs").read_text().splitlines())
    text = Path(outputs["answer"]).read_text()
    assert (outputs["status"], text) == ("1", (tmp_path / "summary").read_text())
    assert text.startswith("### Reproduced in cell 1.")
    assert "t0k3n" not in text
    assert not (tmp_path / "pwned").exists()
    first, *_, last = done.stdout.splitlines()
    assert last == f"::{first.removeprefix('::stop-commands::')}::"


def test_the_jobs_index_settings_do_not_reach_reprorun(write, tmp_path):
    report = "from reprorun.index.settings import *; print('plain:', read_settings().sources == Settings().sources)"
    write("reprorun-venv/bin/reprorun", f"#!{sys.executable}\n{report}").chmod(0o755)
    address = "https://user:hunter2@index.invalid/simple"
    write("config/pip/pip.conf", f"[global]\nindex-url = {address}")
    write("config/uv/uv.toml", f"index-url = '{address}'")
    given = {"UV_INDEX": address, "PIP_EXTRA_INDEX_URL": address, "XDG_CONFIG_HOME": str(tmp_path / "config")}
    assert "plain: True" in run_step("Run the issue", tmp_path, **given).stdout


def test_an_issue_without_a_script_fails_the_step(answer, tmp_path):
    assert answer("It is slow.").returncode == 2
    assert not (tmp_path / "outputs").exists()


@pytest.mark.slow
def test_it_installs_itself(tmp_path):
    assert run_step("Install reprorun", tmp_path, PYTHON=sys.executable).returncode == 0
    assert b"matrix" in subprocess.check_output([tmp_path / "reprorun-venv/bin/reprorun", "--help"])


def test_no_expression_reaches_a_shell_and_the_running_job_cannot_write():
    jobs = yaml.safe_load(WORKFLOW)["jobs"]
    steps = [*STEPS.values(), *(step for job in jobs.values() for step in job["steps"])]
    assert not any("${{" in step.get("run", "") for step in steps)
    assert jobs["run"]["permissions"] == {"issues": "read"}
    assert "secrets." not in WORKFLOW


def test_actionlint_accepts_the_action_and_the_example(write, tmp_path):
    program("actionlint")
    shutil.copy(ROOT / "action.yml", tmp_path)
    (tmp_path / ".git").mkdir()
    write(".github/workflows/answer.yml", WORKFLOW.replace("OWNER/reprorun@COMMIT", "./"))
    # actionlint reads only an action's inputs and outputs, so the steps get a workflow of their own.
    steps = [{key: step[key] for key in ("run", "shell")} for step in STEPS.values() if "run" in step]
    jobs = {"steps": {"runs-on": "ubuntu-latest", "steps": steps}}
    write(".github/workflows/steps.yml", yaml.safe_dump({"on": "push", "jobs": jobs}))
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
