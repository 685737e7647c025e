"""Finds what a run left behind."""

import contextlib
import time
from pathlib import Path

import docker


def wait_for(condition, seconds=90):
    """Returns the condition's first true value. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def marked(marker):
    """The ids of the processes with this word among their arguments, the runner itself left out."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            words = path.read_bytes().split(b"\0")
            if marker.encode() in words and b"reprorun" not in words:
                found.append(int(path.parent.name))
    return found


def containers_of(runner_pid):
    with contextlib.closing(docker.from_env()) as client:
        found = client.api.containers(all=True, filters={"label": "reprorun.runner"})
    return [each["Id"] for each in found if each["Labels"]["reprorun.runner"].startswith(f"{runner_pid}@")]
