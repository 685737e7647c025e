"""After each fault the next run is right, and nothing half made is left or used."""

import contextlib
import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from reprorun.home import Home
from reprorun.sandbox import Launch, open_engine
from tests.support import engines
from tests.support.processes import containers_of, marked, wait_for


def in_store(engine, home, script):
    """Runs a shell command where the store is writable, as damage from outside would."""
    with contextlib.closing(open_engine(engine, Home.locate(home))) as opened:
        channel = opened.start(Launch(("/bin/sh", "-c", f"cd /opt/reprorun && {script}"), writes_store=True))
        return b"".join(iter(lambda: channel.receive(4096), b"")).decode()


def start(*arguments, env=None):
    command = [sys.executable, "-m", "reprorun", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=os.environ | (env or {})
    )


def outcomes(runner):
    printed, complaint = runner.communicate()
    assert printed, complaint.decode()
    return [cell["reason"] or cell["outcome"] for cell in json.loads(printed)["cells"]]


@pytest.fixture
def own_home(engine, tmp_path, monkeypatch):
    """For tests that would disturb the others' store."""
    home = tmp_path / "home"
    monkeypatch.setenv("REPRORUN_HOME", str(home))
    yield home
    engines.remove_volume(home)


@pytest.mark.parametrize(
    "damage",
    [
        "rm envs/*/lib/*/site-packages/NAME/part.py",
        "echo 'raise ValueError' > $(echo packages/NAME-*/site/NAME/part.py)",
        "rm $(dirname envs/*/lib/*/site-packages/NAME)/../../../pyvenv.cfg",
        "rm -r $(realpath envs/*/lib/*/site-packages/NAME/../../../..) packages/NAME-*/site/NAME/part.py",
        "echo junk > $(realpath envs/*/lib/*/site-packages/NAME/../../../../.reprorun/summary.json)",
    ],
)
def test_a_damaged_entry_is_replaced_and_never_blamed_on_the_script(run, engine, home, index, damage):
    name = f"lib{os.urandom(4).hex()}"
    index.wheel(name, "1.0", files={f"{name}/__init__.py": "", f"{name}/part.py": "print('whole')"})
    assert run(f"import {name}.part", f"{name}==1.0").stdout == "whole\n"
    assert in_store(engine, home, f"{damage.replace('NAME', name)} && echo done") == "done\n"
    assert run(f"import {name}.part", f"{name}==1.0").stdout == "whole\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage",
    [
        "rm prefixes/python-*/lib/python3.12/json/decoder.py",
        "rm prefixes/python-*/bin/python3.12",
        "rm -r prefixes/tools-*/lib",
    ],
)
def test_a_damaged_interpreter_or_toolkit_is_replaced(run, engine, own_home, damage):
    assert run("import json").outcome == "pass"
    in_store(engine, own_home, damage)
    assert run("import json").outcome == "pass"


def publish_round(index, number):
    """Packages that no store has seen, so that a run must download, build and install."""
    salt = f"# {index.url} {number}"
    index.wheel("bulk", f"1.{number}", files={f"bulk/m{n}.py": salt for n in range(1500)})
    index.sdist("built", f"1.{number}", setup=salt)
    return f"bulk==1.{number}\nbuilt==1.{number}\n"


@pytest.mark.parametrize("rounds", [3, pytest.param(30, marks=pytest.mark.slow)])
def test_a_runner_killed_at_any_moment(engine, home, index, write, cli, rounds):
    marker, chance = f"marker-{os.urandom(4).hex()}", random.Random(rounds)
    script = write("repro.py", "import built, bulk.m1499, time\ntime.sleep(0.2)")
    arguments = (
        "matrix",
        script,
        "--py",
        "3.12",
        "--engine",
        engine,
        "--format",
        "json",
        "--env",
        "A=1",
        "--env",
        "A=2",
    )
    whole = None
    for number in range(rounds + 1):
        write("freeze.txt", publish_round(index, number))
        started, runner = time.monotonic(), start(*arguments, "--", marker)
        if whole is None:
            assert outcomes(runner) == ["pass", "pass"]
            whole = time.monotonic() - started
            continue
        time.sleep(chance.uniform(0.1, 1) * whole)
        runner.kill()
        runner.communicate()
        assert outcomes(start(*arguments, "--", marker)) == ["pass", "pass"]
        wait_for(
            lambda runner=runner: (
                not marked(marker) and not (engine == "docker" and containers_of(runner.pid))
            )
        )
    assert cli("history").returncode == 0


@pytest.mark.slow
def test_eight_runners_and_prune_share_a_store(engine, own_home, index, write):
    publish_round(index, 0)
    for number in range(4):
        index.wheel("lib", f"{number}.0")
    write("freeze.txt", "bulk==1.0\nbuilt==1.0")
    script = write("repro.py", "import built, bulk.m1499, lib, sys\nassert lib.__version__ == sys.argv[1]")

    def work(number):
        versions = [f"{(number + turn) % 4}.0" for turn in range(3)]
        common = ("matrix", script, "--py", "3.12", "--engine", engine, "--format", "json")
        return [outcomes(start(*common, "--with", f"lib=={version}", "--", version)) for version in versions]

    with ThreadPoolExecutor(8) as pool:
        runs = [pool.submit(work, number) for number in range(8)]
        while not all(run.done() for run in runs):
            prune = start("cache", "prune", "--max-size", "0", "--engine", engine)
            assert (prune.communicate()[1], prune.returncode) == (b"", 0)
    assert [run.result() for run in runs] == [[["pass"]] * 3] * 8
    start("cache", "prune", "--max-size", "0", "--engine", engine).communicate()
    assert in_store(engine, own_home, "ls -A envs packages staging").split() == [
        "envs:",
        "packages:",
        "staging:",
        "turns",
    ]
    assert (
        len(json.loads(start("history", "--limit", "99", "--format", "json").communicate()[0])["runs"]) == 24
    )


@pytest.mark.slow
def test_a_daemon_restarted_in_mid_run(write, tmp_path):
    marker = f"marker-{os.urandom(4).hex()}"
    script = write("repro.py", "import os, time\ntime.sleep(float(os.environ['WAIT']))")
    arguments = ("matrix", script, "--py", "3.12", "--engine", "docker", "--format", "json", "--jobs", "1")
    with engines.PrivateDaemon() as daemon:
        daemon.import_base()
        env = daemon.environment | {"REPRORUN_HOME": str(tmp_path / "home")}
        runner = start(*arguments, "--env", "WAIT=600", "--env", "WAIT=0", "--", marker, env=env)
        wait_for(lambda: marked(marker), 300)
        daemon.stop()
        daemon.start()
        first, second = outcomes(runner)
        assert (runner.returncode, "from outside" in first, marked(marker)) == (3, True, [])
        assert second == "pass" or "Docker did not answer" in second
        assert outcomes(start(*arguments, "--env", "WAIT=0", env=env)) == ["pass"]
        assert subprocess.check_output(["docker", "--host", daemon.url, "ps", "--all", "--quiet"]) == b""


@pytest.mark.slow
def test_a_full_disk(engine, index, write, tmp_path):
    disk, home = tmp_path / "disk", tmp_path / "disk/home"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2g", "none", disk], check=True)
    try:
        if engine == "docker":  # its volume is on the same small disk
            (disk / "volume").mkdir()
            options = ("--opt=type=none", "--opt=o=bind", f"--opt=device={disk}/volume")
            subprocess.run(
                ["docker", "volume", "create", *options, f"reprorun-{Home.locate(home).id}"], check=True
            )
        arguments = (
            "matrix",
            write("repro.py", "import bulk.m1499"),
            "--py",
            "3.12",
            "--engine",
            engine,
            "--format",
            "json",
        )
        env = {"REPRORUN_HOME": str(home)}
        for number, room in enumerate((None, 3 << 20, 1 << 20, 200 << 10, 0)):
            write("freeze.txt", publish_round(index, number))
            if room is not None:
                status = os.statvfs(disk)
                subprocess.run(
                    ["fallocate", "-l", str(status.f_bavail * status.f_frsize - room), disk / "fill"],
                    check=True,
                )
                runner = start(*arguments, env=env)
                said = b"".join(runner.communicate()).decode()
                assert runner.returncode == 3
                assert "space" in said
                assert "Traceback" not in said
                (disk / "fill").unlink()
            assert outcomes(start(*arguments, env=env)) == ["pass"]
    finally:
        engines.remove_volume(home)
        subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.slow
def test_five_hundred_cells_under_full_load(run):
    script = """
        import ctypes, os, sys
        kind = int(os.environ["N"]) % 5
        print(os.environ["N"])
        [lambda: None, lambda: 1 / 0, lambda: ctypes.string_at(0), os.abort, lambda: os.kill(os.getpid(), 9)][kind]()
    """
    burn = [sys.executable, "-c", "import time\nend = time.time() + 900\nwhile time.time() < end: pass"]
    burners = [subprocess.Popen(burn) for _ in range(os.cpu_count())]
    try:
        cells = run(script, env=[f"N={number}" for number in range(500)])
    finally:
        for burner in burners:
            burner.kill()
            burner.wait()
    expected = [(["pass", "fail", "segfault", "abort", "signal"][n % 5], f"{n}\n") for n in range(500)]
    assert [(cell.outcome, cell.stdout) for cell in cells] == expected
