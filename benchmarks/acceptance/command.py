"""Runs the product as its users do."""

import json
import subprocess
import sys


def reprorun(*arguments: object, engine: str | None = None) -> dict:
    command = [sys.executable, "-m", "reprorun", *map(str, arguments), "--format", "json"]
    done = subprocess.run(
        command + (["--engine", engine] if engine else []), capture_output=True, text=True, check=False
    )
    if not done.stdout:
        raise RuntimeError(f"{' '.join(command)} printed no result: {done.stderr}")
    return json.loads(done.stdout)
