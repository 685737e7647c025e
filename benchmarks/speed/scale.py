"""Each command on small and large inputs, on bubblewrap, against an index on loopback."""

import os
import re
import subprocess
import time
from pathlib import Path
from unittest.mock import patch

from benchmarks.speed.timing import REPRORUN, call, median_seconds, seconds
from tests.support.index import LocalIndex

FILES_PER_PACKAGE = 25


def measure(scratch: Path) -> dict[str, float]:
    script = scratch / "repro.py"
    script.write_text("import os\nprint(os.environ.get('N'))\n")
    matrix = (REPRORUN, "matrix", script, "--py", "3.12", "--engine", "bwrap")
    median_seconds(2, *matrix)
    figures = {}
    for count in (10, 1000):
        figures |= _cells(count, matrix)
    with LocalIndex() as index, _only(index):
        for count in (10, 400, 4000):
            figures |= _entries(count, index, scratch, matrix)
    return figures


def _cells(count: int, matrix: tuple) -> dict[str, float]:
    def run() -> None:
        variants = [word for number in range(count) for word in ("--env", f"N={number}")]
        process = subprocess.Popen([*matrix, *variants], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:  # ru_maxrss would count this process, from before the exec
            if peak := re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                figures[f"matrix of {count} cells: the runner's peak memory (MB)"] = int(peak[1]) / 1000
            time.sleep(0.01)
        assert process.returncode == 0

    figures: dict[str, float] = {}
    figures[f"matrix of {count} cells (s)"] = seconds(run)
    for format in ("table", "html"):
        figures[f"show of {count} cells as {format} (s)"] = median_seconds(
            3, REPRORUN, "show", "--format", format
        )
    return figures


def _only(index: LocalIndex):
    settings = {
        "PIP_INDEX_URL": index.url,
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_FIND_LINKS": "",
        "UV_NO_CONFIG": "1",
    }
    return patch.dict(os.environ, settings)


def _entries(count: int, index: LocalIndex, scratch: Path, matrix: tuple) -> dict[str, float]:
    names = [f"set{count}-lib{number}" for number in range(count)]
    for name, version in [*((name, "1.0") for name in names), (names[-1], "2.0")]:
        module = name.replace("-", "_")
        files = {f"{module}/m{number}.py": f"# {name} {version}" for number in range(FILES_PER_PACKAGE)}
        index.wheel(name, version, files=files, requires=names[: names.index(name)][-2:])
    old, new = scratch / "old.txt", scratch / "new.txt"
    old.write_text("".join(f"{name}==1.0\n" for name in names))
    new.write_text(old.read_text().removesuffix("1.0\n") + "2.0\n")
    plan = (REPRORUN, "plan", old, "--py", "3.12", "--engine", "bwrap")
    steps = {
        "inspect": (REPRORUN, "inspect", old),
        "diff": (REPRORUN, "diff", old, new),
        "plan, first": plan,
        "plan, repeated": plan,
        "matrix, first": (*matrix, "--freeze", old),
        "matrix, warm": (*matrix, "--freeze", old),
        "matrix, one pin changed": (*matrix, "--freeze", new),
    }
    return {
        f"{count} entries: {name} (s)": seconds(lambda c=command: call(*c)) for name, command in steps.items()
    }
