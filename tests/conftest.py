"""Fixtures for tests that use real engines. They share one home, so each interpreter is installed once."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import textwrap

import pytest

import reprorun
from tests.support import engines
from tests.support.index import LocalIndex

PYTHON = "3.12"  # for tests that any version suits

# A shell starts background jobs with SIGINT ignored, and the runners that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """Set REPRORUN_TEST_HOME to keep it between runs."""
    kept = os.environ.get("REPRORUN_TEST_HOME")
    folder = kept or str(tmp_path_factory.mktemp("home"))
    if kept and "PYTEST_XDIST_WORKER" in os.environ:
        folder = str(engines.home_sharing_a_store(kept, tmp_path_factory.mktemp("home")))
    os.environ["REPRORUN_HOME"] = folder
    return folder


@pytest.fixture(scope="session")
def _daemon(home):
    with engines.some_daemon():
        yield
        if "REPRORUN_TEST_HOME" not in os.environ:
            engines.remove_volume(home)


def _require(engine, home):
    if problem := engines.why_unusable(engine, home):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(problem)
    return engine


@pytest.fixture(scope="session")
def bwrap(home):
    return _require("bwrap", home)


@pytest.fixture(scope="session")
def docker_engine(home, _daemon):
    return _require("docker", home)


@pytest.fixture(params=["bwrap", "docker"])
def engine(request):
    """Runs the test once on each engine."""
    return request.getfixturevalue({"bwrap": "bwrap", "docker": "docker_engine"}[request.param])


@pytest.fixture(scope="session")
def any_engine(home, request):
    """The quickest that works, for tests of what lies above the sandbox."""
    return request.getfixturevalue("docker_engine") if engines.why_unusable("bwrap", home) else "bwrap"


@pytest.fixture
def write(tmp_path):
    """write("repro.py", text) makes a file under tmp_path, and returns its path."""

    def write_file(name, text=""):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    return write_file


@pytest.fixture
def serve(monkeypatch):
    """serve(**options) starts an index. None of the machine's own index settings apply in such a test."""
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    with contextlib.ExitStack() as servers:
        yield lambda **options: servers.enter_context(LocalIndex(**options))


@pytest.fixture
def index(serve, monkeypatch):
    """An empty index, set as the user's only one."""
    server = serve()
    monkeypatch.setenv("PIP_INDEX_URL", server.url)
    return server


def _running(engine, write):
    def run(script, freeze=None, **options):
        options = {"py": PYTHON, "engine": engine} | options
        if freeze is not None:
            options["freeze"] = write("freezes/pins.txt", freeze)
        cells = reprorun.matrix(write("repro.py", script), **options).cells
        return cells[0] if len(cells) == 1 else cells

    return run


@pytest.fixture
def run(engine, write):
    """run(script, freeze, **options) gives the cell, or the cells. The test runs on each engine."""
    return _running(engine, write)


@pytest.fixture
def run_once(any_engine, write):
    """As `run`, on one engine."""
    return _running(any_engine, write)


@pytest.fixture
def cli(home, tmp_path):
    """cli("matrix", ...) runs the command in tmp_path. The result has `.document` for JSON output."""

    def call(*arguments, env=None, stdin=None):
        done = subprocess.run(
            [sys.executable, "-m", "reprorun", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | (env or {}),
            input=stdin or "",
            capture_output=True,
            text=True,
            check=False,
        )
        assert "fault in reprorun itself" not in done.stderr, done.stderr
        done.document = json.loads(done.stdout) if done.stdout.startswith("{") else None
        return done

    return call
