"""Nothing outlives its runner, and a kill from outside is no verdict on the script."""

import contextlib
import json
import os
import signal
import subprocess
import sys

import docker
import pytest

from tests.support.processes import containers_of, marked, wait_for

SLEEPER = """
import os, subprocess, sys, time
if os.environ.get("MODE") != "quick":
    command = [sys.executable, "-c", "import time; time.sleep(600)", sys.argv[1] + "-child"]
    subprocess.Popen(command, start_new_session=True)
    time.sleep(600)
"""


@pytest.fixture
def sleeping(engine, home, write):
    """Starts a runner, and gives it with its script's marker once that script is asleep."""
    marker, runners = f"marker-{os.urandom(4).hex()}", []

    def start(*options):
        command = [
            "matrix",
            write("repro.py", SLEEPER),
            "--py",
            "3.12",
            "--engine",
            engine,
            "--format",
            "json",
        ]
        runner = subprocess.Popen(
            [sys.executable, "-m", "reprorun", *command, *options, "--", marker],
            stdout=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        runners.append(runner)
        wait_for(lambda: marked(f"{marker}-child"))
        return runner, marker

    yield start
    for runner in runners:
        with runner:
            runner.kill()


def leftovers(engine, runner, marker):
    return (
        marked(marker) + marked(f"{marker}-child") + (containers_of(runner.pid) if engine == "docker" else [])
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing_and_keeps_the_finished_cells(sleeping, engine, cli, number):
    runner, marker = sleeping(
        "--env", "MODE=quick", "--env", "MODE=slow", "--env", "MODE=never", "--jobs", "1"
    )
    runner.send_signal(number)
    printed = json.loads(runner.communicate()[0])
    assert (runner.returncode, leftovers(engine, runner, marker)) == (130, [])
    recorded = cli("show", printed["run"], "--format", "json").document
    assert [cell["outcome"] for cell in recorded["cells"]] == ["pass"]


def test_a_script_does_not_outlive_a_runner_that_was_killed(sleeping, engine):
    runner, marker = sleeping()
    runner.kill()
    assert wait_for(lambda: not leftovers(engine, runner, marker))


def test_a_script_does_not_outlive_its_limit_while_the_runner_is_stopped(sleeping):
    runner, marker = sleeping("--timeout", "3")
    runner.send_signal(signal.SIGSTOP)
    wait_for(lambda: not marked(marker))
    runner.send_signal(signal.SIGCONT)
    assert json.loads(runner.communicate()[0])["cells"][0]["outcome"] == "timeout"


@pytest.mark.parametrize("victim", ["script KILL", "script TERM", "sandbox"])
def test_a_kill_from_outside_is_a_setup_error(sleeping, engine, victim):
    runner, marker = sleeping()
    (script,) = marked(marker)
    if victim != "sandbox":
        os.kill(script, signal.Signals[f"SIG{victim[-4:]}"])
    elif engine == "docker":
        with contextlib.closing(docker.from_env()) as client:
            for container in containers_of(runner.pid):
                client.api.kill(container)
    else:
        with open(f"/proc/{script}/stat") as stat:
            os.kill(int(stat.read().rpartition(")")[2].split()[1]), signal.SIGKILL)
    (cell,) = json.loads(runner.communicate()[0])["cells"]
    assert (runner.returncode, cell["outcome"]) == (3, "setup-error")
    assert "from outside" in cell["reason"]
