"""Installed outside the checkout, it does its main job."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_an_installed_copy_finds_the_examples_segfault(bwrap, docker_engine, tmp_path, source):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
        (requirement,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "--python", tmp_path / "venv", "install", "--no-compile", requirement], check=True)
    for engine in (bwrap, docker_engine):
        command = [
            tmp_path / "venv/bin/reprorun",
            "matrix",
            "--py",
            "3.8,3.12",
            ROOT / "examples/deep_recursion.py",
        ]
        done = subprocess.run(
            [*command, "--engine", engine, "--format", "json"], cwd=tmp_path, capture_output=True, check=False
        )
        assert [cell["outcome"] for cell in json.loads(done.stdout)["cells"]] == ["segfault", "pass"]
