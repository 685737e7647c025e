import json
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from datetime import time
from pathlib import Path

import pytest

from reprorun.errors import InputError
from reprorun.schedule import LocalJob, crontab_line, systemd_units, write_files
from tests.support.programs import program

AWKWARD = "a b%h$HOME${X}'\"\\%\\\\;`é"
# Stands in for reprorun itself.
STAND_IN = """\
#!/bin/sh
exec {python} -I -c '
import json, os, sys
print("start", flush=True)
print(json.dumps([sys.argv[1:], os.environ.get("SETTING")]))
sys.exit(3)' "$@"
"""


@pytest.fixture
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("j") / AWKWARD
    folder.mkdir()
    python = folder / "python"
    python.write_text(STAND_IN.format(python=shlex.quote(sys.executable)))
    python.chmod(0o755)
    command = (str(python), "-m", "reprorun", "nightly", f"/{AWKWARD}/reprorun.toml")
    return LocalJob(command, time(3, 7), folder / "home", {"SETTING": AWKWARD})


def expected_output(job):
    return ["start", json.dumps([job.command[1:], job.env.get("SETTING")])]


def start_as_cron(line, unescapes="%"):
    """Cron ends the command at a bare %, takes the backslash off some characters, and sets few variables."""
    command = re.match(r"(?:\\.|[^%\n])*", line.split(" ", 5)[5])[0]
    command = re.sub(r"\\(.)", lambda match: match[1] if match[1] in unescapes else match[0], command)
    return subprocess.Popen(["/bin/sh", "-c", command], env={"PATH": "/usr/bin:/bin"}, cwd="/")


@pytest.mark.parametrize("unescapes", ["", "%", "%\\"])
def test_the_cron_command_runs_in_a_bare_environment(job, unescapes):
    line = crontab_line(job)
    assert line.startswith("7 3 * * * ")
    assert start_as_cron(line, unescapes).wait() == 3
    assert (job.logs / "reprorun-nightly.log").read_text().splitlines() == expected_output(job)


def test_a_command_too_long_for_cron_is_refused(job):
    with pytest.raises(InputError, match="cron reads 998"):
        crontab_line(replace(job, env={"PATH": "/long" * 200}))


def verify(folder, job, level):
    units = write_files(folder, systemd_units(job))
    env = {
        "HOME": str(folder),
        "XDG_RUNTIME_DIR": str(folder),
        "SYSTEMD_LOG_LEVEL": level,
        "LC_ALL": "C.UTF-8",
    }
    command = [program("systemd-analyze"), "--user", "--man=no", "verify", *units]
    return subprocess.run(command, env=env, capture_output=True, text=True, check=True)


def test_systemd_accepts_the_units(tmp_path, job):
    assert job.name not in verify(tmp_path, job, "info").stderr


def test_the_service_runs_as_systemd_reads_it(tmp_path, job):
    dump = verify(tmp_path, job, "debug").stdout
    assert "OnCalendar: *-*-* 03:07:00" in dump
    env = dict(re.findall(r"\tEnvironment: (\w+)=(.*)", dump))
    # The dump is quoted for a shell, and systemd turns $$ into $ only when it starts the command.
    words = subprocess.check_output(
        ["sh", "-c", "printf '%s\\n' " + re.search("Command Line: (.*)", dump)[1]]
    )
    words = words.decode().splitlines()
    assert not any("$" in word.replace("$$", "") for word in words)
    run = subprocess.run([word.replace("$$", "$") for word in words], env=env, capture_output=True, text=True)
    assert (run.returncode, run.stdout.splitlines()) == (3, expected_output(job))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"logs": Path("home")}, "absolute path"),
        ({"command": ("python", "-m", "reprorun")}, "absolute path"),
        ({"logs": Path("/a\n* * * * * b")}, "control"),
        ({"name": "../up"}, "name"),
        ({"env": {"A B": "1"}}, "not the name"),
        ({"env": {"GITHUB_TOKEN": "hunter2"}}, "credential"),
        ({"env": {"PIP_INDEX_URL": "https://me:hunter2@example.org/simple"}}, "credential"),
    ],
)
def test_what_a_schedule_cannot_hold_is_refused(job, change, message):
    with pytest.raises(InputError, match=message) as raised:
        replace(job, **change)
    assert "hunter2" not in str(raised.value)
