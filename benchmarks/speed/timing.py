"""Running and timing commands."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

REPRORUN = Path(sys.executable).with_name("reprorun")


def call(*command: object, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(
        words, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)[:300]} failed:\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}")
    return done.stdout


def seconds(action: Callable[[], object]) -> float:
    os.sync()  # so that nobody pays for writing out what the one before left
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def median_seconds(times: int, *command: object) -> float:
    return statistics.median(seconds(lambda: call(*command)) for _ in range(times))
