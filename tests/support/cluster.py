"""A real Dask scheduler and worker processes, with every port on loopback."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.processes import wait_for

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class LoopbackCluster:
    """`env` reaches every process. With Dask's TLS settings in it, give `protocol="tls"`."""

    def __init__(self, folder, env=None, protocol="tcp"):
        self.folder, self._env, self._protocol = Path(folder), env or {}, protocol
        self.file = self.folder / "scheduler.json"
        self._processes = []

    def __enter__(self):
        self.scheduler = self._start("dask_scheduler", "--port", "0", "--scheduler-file", self.file)
        wait_for(lambda: self.file.exists() and self.file.read_text().endswith("}"))
        self.address = json.loads(self.file.read_text())["address"]
        return self

    def add_worker(self, home, *arguments, threads=2, env=None):
        """Returns its process at once; `wait` until it has joined."""
        return self._start(
            *("dask_worker", self.address, "--no-nanny", "--nthreads", threads, *arguments),
            *("--local-directory", self.folder),
            env={"REPRORUN_HOME": str(home), **(env or {})},
        )

    def wait(self):
        def joined(process):
            assert process.poll() is None, process.log.read_text()
            return "Registered to" in process.log.read_text()

        for process in self._processes[1:]:
            if process.returncode is None:
                wait_for(lambda process=process: joined(process))

    def _start(self, program, *arguments, env=None):
        command = [
            sys.executable,
            "-m",
            f"distributed.cli.{program}",
            "--protocol",
            self._protocol,
            *_LOOPBACK,
        ]
        log = self.folder / f"{program}-{len(self._processes)}.log"
        with log.open("wb") as file:
            process = subprocess.Popen(
                [*command, *map(str, arguments)],
                env=os.environ | self._env | (env or {}),
                stdout=file,
                stderr=file,
            )
        process.log = log
        self._processes.append(process)
        return process

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.wait()
