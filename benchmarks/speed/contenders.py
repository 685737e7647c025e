"""The ways of running one script on four Pythons, two at a time. Each `run` returns what the scripts printed."""

import contextlib
import json
import os
import shutil
import ssl
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.speed.timing import REPRORUN, call
from reprorun import conda
from reprorun.home import Home
from reprorun.model.lock import Platform
from reprorun.sandbox import Launch, open_engine

PYTHONS = ("3.9", "3.10", "3.11", "3.12")


def two_at_a_time(run: Callable[[str], str]) -> str:
    with ThreadPoolExecutor(2) as pool:
        return "".join(pool.map(run, PYTHONS))


class Bench:
    """What is present before the clock starts: the peers' tools, and interpreters with a compiled library."""

    def __init__(self, scratch: Path) -> None:
        self.project, self.state, self.tools = scratch / "project", scratch / "state", scratch / "tools/bin"
        self.project.mkdir()
        call(sys.executable, "-m", "venv", self.tools.parent)
        call(self.tools / "pip", "install", "uv", "tox", "tox-uv", "nox")
        self.prefixes = {python: scratch / f"python{python}" for python in PYTHONS}
        platform = Platform(os.uname().machine, os.confstr("CS_GNU_LIBC_VERSION"))
        for python, prefix in self.prefixes.items():
            conda.install_tool(Home.locate(), platform, [f"python {python}.* *_cpython"], prefix, str(prefix))
            call(prefix / "bin/python", "-m", "ensurepip")
            call(
                prefix / "bin/python",
                "-m",
                "compileall",
                "-qf",
                "-x",
                "test|lib2to3",
                prefix / f"lib/python{python}",
            )
        path = [self.tools, *(prefix / "bin" for prefix in self.prefixes.values()), os.environ["PATH"]]
        self.env = {"PATH": ":".join(map(str, path)), "UV_CACHE_DIR": str(self.state / "uv")}

    def call(self, *command: object) -> str:
        return call(*command, cwd=self.project, env=self.env)


class OnTheHost:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench

    def forget(self) -> None:
        shutil.rmtree(self.bench.state, ignore_errors=True)

    def prepare(self) -> None:
        """Untimed, before each run."""


class ScriptAlone(OnTheHost):
    """The limit: ready environments with bytecode."""

    def prepare(self) -> None:
        for python, prefix in self.bench.prefixes.items():
            venv = self.bench.state / python
            self.bench.call("uv", "venv", "--allow-existing", "--python", prefix / "bin/python", venv)
            self.bench.call("uv", "pip", "install", "--python", venv, "-r", "freeze.txt")
        self.run()

    def run(self) -> str:
        return two_at_a_time(
            lambda python: self.bench.call(self.bench.state / python / "bin/python", "repro.py")
        )


class UvRun(OnTheHost):
    def run(self) -> str:
        options = ("uv", "run", "--no-project", "--with-requirements", "freeze.txt", "--python")
        return two_at_a_time(
            lambda p: self.bench.call(*options, self.bench.prefixes[p] / "bin/python", "repro.py")
        )


class ToxUv(OnTheHost):
    def run(self) -> str:
        environments = ",".join(f"py{python.replace('.', '')}" for python in PYTHONS)
        settings = "skip_install = true\ndeps = -r freeze.txt\ncommands = python repro.py\nparallel_show_output = true"
        (self.bench.project / "tox.ini").write_text(
            f"[tox]\nenv_list = {environments}\n[testenv]\n{settings}\n"
        )
        return self.bench.call(
            "tox", "run-parallel", "--parallel", "2", "--workdir", self.bench.state / "tox"
        )


class NoxUv(OnTheHost):
    def run(self) -> str:
        (self.bench.project / "noxfile.py").write_text(
            f"import nox\n@nox.session(python={list(PYTHONS)}, venv_backend='uv', reuse_venv=True)\n"
            "def repro(session):\n    session.install('-r', 'freeze.txt')\n    session.run('python', 'repro.py')\n"
        )
        return two_at_a_time(
            lambda p: self.bench.call("nox", "--envdir", self.bench.state / "nox", "--python", p)
        )


class Dockerfile(OnTheHost):
    """An image for each Python, on a base that already holds that Python, pip and uv."""

    def __init__(self, bench: Bench, install: str) -> None:
        super().__init__(bench)
        self._install = install
        # Debian's client has BuildKit built in, where newer ones need a plugin.
        self._docker = "/usr/bin/docker" if os.path.exists("/usr/bin/docker") else "docker"
        for python, prefix in bench.prefixes.items():
            shutil.copy(bench.tools / "uv", prefix / "bin/uv")
            shutil.copy(ssl.get_default_verify_paths().cafile, prefix / "ca.pem")
            base = os.environ.get("REPRORUN_BASE_IMAGE", "debian:bookworm-slim")
            variables = f"PATH={prefix}/bin:$PATH SSL_CERT_FILE={prefix}/ca.pem PIP_CERT={prefix}/ca.pem"
            self._build(f"bench-python:{python}", f"FROM {base}\nCOPY . {prefix}\nENV {variables}\n", prefix)

    def _call(self, *arguments: object) -> str:
        return call(self._docker, *arguments, env={"DOCKER_BUILDKIT": "1"})

    def _build(self, tag: str, text: str, context: Path) -> None:
        dockerfile = self.bench.project.with_name(f"{tag}.Dockerfile")
        dockerfile.write_text(text)
        network = os.environ.get("REPRORUN_DOCKER_NETWORK", "default")
        self._call("build", "--quiet", "--network", network, "--tag", tag, "--file", dockerfile, context)

    def forget(self) -> None:
        if images := self._call("images", "--quiet", "--filter", "label=reprorun.bench").split():
            self._call("rmi", "--force", *images)
        self._call("builder", "prune", "--all", "--force")

    def run(self) -> str:
        def build_and_run(python: str) -> str:
            steps = f"LABEL reprorun.bench=1\nCOPY freeze.txt .\nRUN {self._install} -r freeze.txt\nCOPY repro.py .\n"
            self._build(f"bench-repro:{python}", f"FROM bench-python:{python}\n{steps}", self.bench.project)
            return self._call(
                "run", "--rm", "--network", "none", f"bench-repro:{python}", "python", "repro.py"
            )

        return two_at_a_time(build_and_run)


class Reprorun(OnTheHost):
    def __init__(self, bench: Bench, engine: str) -> None:
        super().__init__(bench)
        self._engine = engine

    def forget(self) -> None:
        """Keeps the interpreters, and nothing that came from the package index."""
        home = Home.locate()
        with contextlib.closing(open_engine(self._engine, home)) as engine:
            channel = engine.start(
                Launch(("/bin/sh", "-c", "cd /opt/reprorun; rm -rf packages envs"), writes_store=True)
            )
            channel.receive(1)
        for kind in ("projects", "requirements", "modules", "locks", "drafts", "environments", "uncompiled"):
            shutil.rmtree(home.cache / kind, ignore_errors=True)

    def run(self) -> str:
        options = ("--py", ",".join(PYTHONS), "--jobs", "2", "--engine", self._engine, "--format", "json")
        cells = json.loads(call(REPRORUN, "matrix", "repro.py", *options, cwd=self.bench.project))["cells"]
        return "".join(cell["stdout"] for cell in cells)
