"""Real engines for tests and benchmarks: a daemon that answers, or as root a private one."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import docker

from reprorun.errors import SetupError
from reprorun.home import Home
from reprorun.sandbox import ENGINES, open_engine

BASE_IMAGE = "reprorun-test-base"
ROOT_FILESYSTEM = Path(__file__).parents[2] / ".test_cache/bookworm.tar"


class PrivateDaemon:
    """Leaves the machine's network alone."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="dockerd-"))
        self.url = f"unix://{self.folder}/docker.sock"
        self.environment = {
            "DOCKER_HOST": self.url,
            "REPRORUN_BASE_IMAGE": BASE_IMAGE,
            "REPRORUN_DOCKER_NETWORK": "host",
        }
        (self.folder / "daemon.json").write_text("{}")
        self._command = [
            *("dockerd", "--config-file", self.folder / "daemon.json", "--host", self.url),
            *("--data-root", self.folder / "data", "--exec-root", self.folder / "exec"),
            *("--pidfile", self.folder / "pid"),
            *("--iptables=false", "--ip6tables=false", "--ip-forward=false", "--ip-masq=false"),
        ]

    @staticmethod
    def is_possible():
        return os.geteuid() == 0 and all(map(shutil.which, ("dockerd", "mmdebstrap")))

    def __enter__(self):
        self.start()
        return self

    def start(self, wrapper=(), bridge=False):
        """A bridge is only for a `wrapper` command that gives the daemon a network namespace of its own."""
        command = [*wrapper, *self._command, *([] if bridge else ["--bridge=none"])]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
        while not answers(self.url):
            if self.process.poll() is not None:
                raise RuntimeError(f"dockerd did not start:\n{(self.folder / 'log').read_text()[-2000:]}")
            time.sleep(0.1)

    def import_base(self):
        """No registry need be reachable: the image is made from Debian's packages."""
        if not ROOT_FILESYSTEM.exists():
            ROOT_FILESYSTEM.parent.mkdir(exist_ok=True)
            partial = ROOT_FILESYSTEM.with_name(f"{os.getpid()}.tar")
            command = [
                "mmdebstrap",
                "--quiet",
                "--variant=apt",
                "--include=ca-certificates",
                "bookworm",
                partial,
            ]
            subprocess.run(command, check=True)
            partial.rename(ROOT_FILESYSTEM)
        with contextlib.closing(docker.APIClient(self.url)) as api:
            api.import_image_from_file(str(ROOT_FILESYSTEM), repository=BASE_IMAGE)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def __exit__(self, *_):
        self.stop()
        for line in reversed(Path("/proc/mounts").read_text().splitlines()):
            if line.split()[1].startswith(f"{self.folder}/"):
                subprocess.run(["umount", line.split()[1]], check=False)
        shutil.rmtree(self.folder, ignore_errors=True)


def answers(url=None):
    try:
        with contextlib.closing(docker.DockerClient(url) if url else docker.from_env()) as client:
            return client.ping()
    except (docker.errors.DockerException, OSError):
        return False


@contextlib.contextmanager
def some_daemon():
    """Makes sure that a daemon answers for this process and its children, if one can be had."""
    if answers() or not PrivateDaemon.is_possible():
        yield
        return
    with PrivateDaemon() as daemon:
        daemon.import_base()
        os.environ.update(daemon.environment)
        yield


def why_unusable(engine, home):
    try:
        open_engine(engine, Home.locate(home)).close()
    except SetupError as error:
        return str(error)
    return None


def home_sharing_a_store(shared, folder):
    """A home with a history of its own, so that `last` is never another test's run."""
    folder.mkdir(exist_ok=True)
    (folder / "id").write_text(Home.locate(shared).id)
    (folder / "cache").symlink_to(Home.locate(shared).cache)
    return folder


def remove_volume(home):
    if (Path(home) / "id").exists() and answers():
        with (
            contextlib.closing(docker.from_env(timeout=600)) as client,
            contextlib.suppress(docker.errors.NotFound),
        ):
            client.api.remove_volume(f"reprorun-{Home.locate(home).id}")


@contextlib.contextmanager
def usable_engines(home, wanted=None):
    """Sets REPRORUN_HOME, and yields the engines that work. A home that was empty loses its volume after."""
    wanted, was_empty = wanted or sorted(ENGINES), not (Path(home) / "id").exists()
    os.environ["REPRORUN_HOME"] = str(home)
    with some_daemon() if "docker" in wanted else contextlib.nullcontext():
        problems = {engine: why_unusable(engine, home) for engine in wanted}
        for engine in filter(problems.get, wanted):
            print(f"{engine} is left out: {problems[engine]}")
        try:
            yield [engine for engine in wanted if not problems[engine]]
        finally:
            if was_empty:
                remove_volume(home)
