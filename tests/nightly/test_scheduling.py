import subprocess

import pytest
import yaml


def test_the_crontab_line_runs_a_night_in_a_bare_environment(project, own_home, cli, index, tmp_path):
    index.wheel("app", "1.0")
    project.suite(requirements=["app"])
    line = cli("schedule", "cron", "--at", "2:30", "--name", "n", "--page", "night.html").stdout
    assert line.startswith("30 2 * * * ")
    bare = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path), "LOGNAME": "me", "SHELL": "/bin/sh"}
    done = subprocess.run(["/bin/sh", "-c", line.split(" ", 5)[5]], env=bare, cwd="/", check=False)
    assert done.returncode == 0, (own_home.data / "n.log").read_text()
    assert "Nothing newly failed." in (tmp_path / "night.html").read_text()
    assert cli("show", "--format", "json").document["cells"][0]["packages"] == {"app": "1.0"}


def test_units_are_written_without_credentials_and_edits_are_kept(project, cli, tmp_path):
    env = {"XDG_CONFIG_HOME": str(tmp_path), "PIP_INDEX_URL": "https://me:hunter2@example.org/simple"}
    done = cli("schedule", "systemd", "--name", "n", env=env)
    service = tmp_path / "systemd/user/n.service"
    assert "PIP_INDEX_URL=https://example.org/simple" in service.read_text()
    assert "hunter2" not in service.read_text() + done.stderr
    assert "enable --now n.timer" in done.stderr
    service.write_text("edited")
    assert (cli("schedule", "systemd", "--name", "n", env=env).returncode, service.read_text()) == (
        2,
        "edited",
    )
    assert cli("schedule", "systemd", "--name", "n", "--force", env=env).returncode == 0
    assert "ExecStart" in service.read_text()


def test_a_workflow_names_the_suite_from_the_root_of_its_repository(project, cli, write, tmp_path):
    write(".git/HEAD")
    write("checks/reprorun.toml")
    cli("schedule", "github", "checks", "--source", "git+https://example.org/reprorun@v1")
    text = (tmp_path / ".github/workflows/reprorun-checks-reprorun.yml").read_text()
    assert yaml.safe_load(text)["jobs"]["nightly"]["env"]["REPRORUN_SUITE"] == "checks/reprorun.toml"
    assert str(tmp_path) not in text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["cron", "--at", "25:00"], "not a time"),
        (["github"], "not in a git"),
        (["cron", "no.toml"], "no no.toml"),
    ],
)
def test_bad_usage_is_refused(project, cli, words, message):
    done = cli("schedule", *words)
    assert (done.returncode, message in done.stderr) == (2, True)
