"""--network, on a small network of the test's own: the machine's is never used or changed."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.engines import PrivateDaemon

ADDRESS = "192.0.2.1"  # given to the namespace's own loopback device, so nothing leaves it
SERVER = f"""
import socket, sys
servers = [socket.create_server(("{ADDRESS}", 8001)), socket.create_server(("127.0.0.1", 8002))]
print(flush=True)
sys.stdin.read()
"""
SCRIPT = f"""
import json, socket, struct
def reaches(*address):
    try:
        return bool(socket.create_connection(address, 5))
    except OSError:
        return False
routes = [line.split() for line in open("/proc/net/route")][1:]
gateways = [socket.inet_ntoa(struct.pack("<I", int(row[2], 16))) for row in routes if row[1] == "00000000"]
loopback = any(reaches(host, 8002) for host in ["127.0.0.1", *gateways])
print(json.dumps({{"outside": reaches("{ADDRESS}", 8001), "loopback": loopback}}))
"""


@pytest.fixture
def enter():
    """The command prefix that enters a new network namespace, in which the two servers listen."""
    if os.geteuid() or not shutil.which("ip"):
        pytest.skip("making a network namespace needs root and iproute2")
    setup = f'ip link set lo up && ip address add {ADDRESS}/32 dev lo && exec "$@"'
    command = ["unshare", "--net", "sh", "-c", setup, "sh", sys.executable, "-c", SERVER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout.readline()
        yield ["nsenter", f"--net=/proc/{server.pid}/ns/net"]


def reach(prefix, script, *options, env=None):
    command = [
        *prefix,
        sys.executable,
        "-m",
        "reprorun",
        "matrix",
        script,
        "--py",
        "3.12",
        "--format",
        "json",
    ]
    done = subprocess.run(
        [*command, *options], capture_output=True, env=os.environ | (env or {}), check=False
    )
    (cell,) = json.loads(done.stdout)["cells"]
    assert cell["outcome"] == "pass", cell
    return json.loads(cell["stdout"])


def test_on_bubblewrap_it_reaches_out_but_not_the_hosts_loopback(bwrap, enter, write):
    script = write("repro.py", SCRIPT)
    assert reach([], write("warm.py", "print(0)"), "--engine", bwrap) == 0  # fetches Python
    assert reach(enter, script, "--engine", bwrap) == {"outside": False, "loopback": False}
    assert reach(enter, script, "--engine", bwrap, "--network") == {"outside": True, "loopback": False}


@pytest.mark.slow
def test_on_a_daemon_that_cannot_see_our_files_it_uses_the_bridge(enter, write, tmp_path):
    script, home = write("repro.py", SCRIPT), tmp_path / "home"
    hide = f'mount -t tmpfs none {tmp_path} && exec "$@"'
    with PrivateDaemon() as daemon:
        daemon.import_base()
        env = daemon.environment | {"REPRORUN_HOME": str(home)}
        reach(
            [], write("warm.py", "print(0)"), "--engine", "docker", env=env
        )  # builds the image, with a network
        daemon.stop()
        daemon.start([*enter, "unshare", "--mount", "sh", "-c", hide, "sh"], bridge=True)
        assert reach([], script, "--engine", "docker", env=env) == {"outside": False, "loopback": False}
        assert reach([], script, "--engine", "docker", "--network", env=env) == {
            "outside": True,
            "loopback": False,
        }
