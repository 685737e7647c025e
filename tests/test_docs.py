"""Runs the commands that the manual shows."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from reprorun.cli import reprorun as command_line
from tests.support.engines import home_sharing_a_store

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]
# These need a cluster or a GPU, which have tests of their own, or gigabytes of downloads.
NOT_RUN = re.compile(r"--cluster|--gpus|load_policy")
SUITE = """
[[repro]]
name = "templates"
script = "repro.py"
python = ["3.9", "3.12"]
requirements = ["jinja2==2.11.3"]
"""


def blocks(page, *languages):
    return re.findall(rf"(?ms)^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text())


def commands(page):
    lines = (
        line.removeprefix("$ ") for block in blocks(page, "sh", "console") for line in block.splitlines()
    )
    return [line for line in lines if re.search(r"(^|\| )reprorun ", line)]


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere_and_options_exist(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
    for shown in commands(page) + re.findall(r"`(reprorun [a-z][^`]*)`", text):
        first, *words = shlex.split(shown.rpartition("reprorun ")[2], comments=True)
        command = command_line.get_command(click.Context(command_line), first)
        known = {
            option
            for each in (command, *getattr(command, "commands", {}).values())
            for p in each.params
            for option in p.opts
        }
        assert {word for word in words if word.startswith("--") and word != "--"} <= known | {"--help"}


@pytest.fixture
def reader(home, any_engine, tmp_path):
    """A folder with the files that the pages speak of, and a history of its own over the shared store."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(ROOT / "examples/templates", tmp_path, dirs_exist_ok=True)
    script, freeze = ((tmp_path / each).read_text() for each in ("repro.py", "bad.txt"))
    (tmp_path / "report.md").write_text(f"On Python 3.9:\n\n```python\n{script}```\n\n```\n{freeze}```\n")
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "REPRORUN_HOME": str(home_sharing_a_store(home, tmp_path / "home")),
        "REPRORUN_ENGINE": any_engine,
        "XDG_CONFIG_HOME": str(tmp_path / "config"),
    }
    return lambda *command: subprocess.run(
        command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False
    )


RUNNABLE = [p for p in PAGES if blocks(p, "python") or any(not NOT_RUN.search(each) for each in commands(p))]


@pytest.mark.parametrize("page", RUNNABLE, ids=name)
def test_what_a_page_shows_works(page, reader, tmp_path):
    if page.name in ("nightly.md", "triage.md"):  # they begin after a run
        (tmp_path / "reprorun.toml").write_text(SUITE)
        reader("reprorun", "matrix", "report.md")
    said = ""
    for command in filter(lambda each: not NOT_RUN.search(each), commands(page)):
        done = reader("sh", "-c", command)
        assert done.returncode in (0, 1), f"{command}\n{done.stdout}{done.stderr}"
        said += done.stdout
    for code in blocks(page, "python"):
        done = reader(sys.executable, "-c", code)
        assert (done.returncode, bool(done.stdout)) == (0, True), done.stderr
    for quoted in (
        "markupsafe 2.1.0 broke it; 2.0.1 is the last good release",
        "segfault (in deep_recursion:depth)",
    ):
        assert quoted in said or quoted not in " ".join(page.read_text().split())
