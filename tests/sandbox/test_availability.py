"""Machines that lack something: no engine, no bubblewrap, no root, no image."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import docker
import pytest

from reprorun.sandbox.bwrap.binary import advice
from tests.support import engines
from tests.support.processes import wait_for

ROOT = Path(__file__).parents[2]
NO_DAEMON = {"DOCKER_HOST": "unix:///nonexistent/docker.sock"}


def without_user_namespaces(*arguments, home):
    """Runs reprorun in a user namespace that may have no more of them."""
    forbid = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"'
    command = [
        "unshare",
        "--map-root-user",
        "sh",
        "-c",
        forbid,
        "sh",
        sys.executable,
        "-m",
        "reprorun",
        *arguments,
    ]
    env = os.environ | NO_DAEMON | {"REPRORUN_HOME": str(home)}
    return subprocess.run(command, capture_output=True, text=True, env=env, check=False)


def test_with_no_engine_it_exits_3_with_both_fixes(bwrap, write, tmp_path):
    done = without_user_namespaces("matrix", write("repro.py"), home=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (3, "", 1)
    assert "systemctl start docker" in done.stderr
    assert "sysctl user.max_user_namespaces" in done.stderr
    doctor = without_user_namespaces("doctor", "--format", "json", home=tmp_path)
    states = {finding["subject"]: finding["state"] for finding in json.loads(doctor.stdout)["findings"]}
    assert (doctor.returncode, states["docker"], states["bwrap"]) == (3, "unusable", "unusable")


def test_ubuntus_restriction_gets_a_profile_for_this_binary(write, tmp_path):
    write("kernel/apparmor_restrict_unprivileged_userns", "1\n")
    assert '"/usr/bin/bwrap" flags=(unconfined) { userns, }' in advice("/usr/bin/bwrap", tmp_path)


def test_auto_is_docker_when_a_daemon_answers_and_else_bubblewrap(bwrap, docker_engine, cli, write):
    arguments = ("matrix", write("repro.py"), "--py", "3.12", "--format", "json")
    assert cli(*arguments).document["engine"] == "docker"
    assert cli(*arguments, env=NO_DAEMON).document["engine"] == "bwrap"


@pytest.fixture(scope="module")
def as_nobody(bwrap):
    """Runs reprorun as an ordinary user, who has no cgroup, and no bwrap or compiler on the PATH."""
    if os.geteuid():
        pytest.skip("the whole suite already runs without root")
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        os.chown(home, 65534, 65534)
        # Root's own Python may lie in a folder that others cannot enter. In a mount namespace, that can be lifted.
        wanted = {Path(sys.base_prefix).resolve(), Path(sys.prefix).resolve(), ROOT}
        closed = {each for path in wanted for each in path.parents if not each.stat().st_mode & 0o001}
        hidden = [path for path in sorted(wanted) if closed & set(path.parents)]
        steps = [f"mkdir -p {home}/{n} && mount --bind {path} {home}/{n}" for n, path in enumerate(hidden)]
        steps += [f"mkdir -p {path} && mount -t tmpfs -o mode=755 none {path}" for path in sorted(closed)]
        steps += [f"mkdir -p {path} && mount --bind {home}/{n} {path}" for n, path in enumerate(hidden)]
        drop = f'exec {shutil.which("setpriv")} --reuid 65534 --regid 65534 --clear-groups env PATH=/nonexistent "$@"'
        prefix = [
            "unshare",
            "--mount",
            "sh",
            "-c",
            " && ".join([*steps, drop]),
            "sh",
            sys.executable,
            "-m",
            "reprorun",
        ]

        def call(*arguments, script=None, env=None):
            if script:
                (home / "repro.py").write_text(script)
            own = {"HOME": folder, "REPRORUN_HOME": f"{folder}/home", "DOCKER_HOST": NO_DAEMON["DOCKER_HOST"]}
            command = [*prefix, *arguments, "--format", "json"]
            done = subprocess.run(
                command, cwd=home, env=os.environ | own | (env or {}), capture_output=True, check=False
            )
            assert done.stdout, done.stderr.decode()
            return json.loads(done.stdout)

        call.home = home
        yield call


def test_an_ordinary_user_gets_bubblewrap_fetched_and_every_limit(as_nobody):
    script = """
import ctypes, os, time
mode = os.environ["MODE"]
if mode == "crash":
    ctypes.string_at(0)
block = b"x" * ({"memory": 600, "forks": 150}.get(mode, 0) << 20)
if mode == "forks":  # summed RSS would count this block five times
    for _ in range(4):
        os.fork() or (time.sleep(1), os._exit(0))
time.sleep(600 if mode == "hang" else 1)
"""
    modes = [word for mode in ("crash", "memory", "forks", "hang") for word in ("--env", f"MODE={mode}")]
    run = as_nobody(
        "matrix", "repro.py", "--py", "3.12", "--memory", "300m", "--timeout", "6", *modes, script=script
    )
    assert (run["engine"], [cell["outcome"] for cell in run["cells"]]) == (
        "bwrap",
        ["segfault", "oom", "pass", "timeout"],
    )
    assert (as_nobody.home / "home/cache/programs/bwrap/bin/bwrap").exists()

    with socket.socket(socket.AF_UNIX) as forbidden:
        forbidden.bind(str(as_nobody.home / "docker.sock"))
        os.chmod(as_nobody.home / "docker.sock", 0o600)
        doctor = as_nobody("doctor", env={"DOCKER_HOST": f"unix://{as_nobody.home}/docker.sock"})
    details = {finding["subject"]: finding["detail"] for finding in doctor["findings"]}
    assert "usermod -aG docker" in details["docker"]
    assert "polled" in details["bwrap limits"]


@pytest.mark.slow
def test_the_base_image_is_pulled_when_the_daemon_lacks_it(docker_engine, cli, write, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {"version": "0.1", "storage": {"filesystem": {"rootdirectory": str(tmp_path / "registry")}}}
    config = write("registry.yml", json.dumps(settings | {"http": {"addr": f"127.0.0.1:{port}"}}))
    image, arguments = (
        f"127.0.0.1:{port}/base",
        ("matrix", write("repro.py"), "--py", "3.12", "--engine", "docker"),
    )
    registry = subprocess.Popen(
        ["docker-registry", "serve", config], stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    )
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(registry.wait)
        cleanup.callback(registry.kill)
        api = cleanup.enter_context(contextlib.closing(docker.from_env())).api
        wait_for(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
        refused = cli(*arguments, env={"REPRORUN_BASE_IMAGE": image})
        assert (refused.returncode, "could not pull" in refused.stderr) == (3, True)
        api.tag(os.environ.get("REPRORUN_BASE_IMAGE", engines.BASE_IMAGE), image)
        assert "error" not in api.push(image)
        api.remove_image(image)
        assert cli(*arguments, env={"REPRORUN_BASE_IMAGE": image}).returncode == 0
        api.remove_image(image)
