"""Scripts that take all they can, each within a bound of its own. Their neighbours keep their verdicts."""

import pytest

SCRIPT = """
import os, sys, threading, time
mode = os.environ["MODE"]
if mode == "print":
    block = b"x" * 1023 + b"\\n"
    for _ in range(int(sys.argv[1])):
        os.write(1, block * 1024)
elif mode == "disk":
    with open("/tmp/fill", "wb") as file:
        for _ in range(1024):
            file.write(bytes(1 << 20))
elif mode == "memory":
    blocks = [b"x" * (16 << 20) for _ in range(128)]
    time.sleep(5)
elif mode == "processes":
    for _ in range(5000):
        os.posix_spawn("/bin/sleep", ["sleep", "60"], {})
elif mode == "notes":
    for name in ("notes", "stacks"):
        os.remove("/run/reprorun/" + name) if os.path.exists("/run/reprorun/" + name) else None
        os.mkfifo("/run/reprorun/" + name)
    os._exit(0)
else:
    time.sleep(0.5)
"""


def outcomes(run, modes, megabytes, memory):
    cells = run(SCRIPT, env=[f"MODE={mode}" for mode in modes], args=[str(megabytes)], memory=memory, jobs=2)
    return {cell.variant["MODE"]: cell for cell in cells}


def test_output_disk_and_memory_are_bounded(run):
    cells = outcomes(run, ["print", "calm", "disk", "memory", "notes"], 100, "256m")
    assert [cell.outcome for cell in cells.values()] == ["pass", "pass", "setup-error", "oom", "pass"]
    assert len(cells["print"].stdout) < 150_000


@pytest.mark.slow
def test_five_gigabytes_of_output_and_too_many_processes(run):
    cells = outcomes(run, ["print", "processes", "calm"], 5 << 10, "4g")
    assert [cell.outcome for cell in cells.values()] == ["pass", "setup-error", "pass"]
    assert f"{(5 << 30) - (128 << 10)} bytes left out" in cells["print"].stdout
    assert "4096 processes" in cells["processes"].reason
