"""Runs a command against a private Podman service: python -m tests.support.podman pytest -k docker."""

import os
import subprocess
import sys
import tempfile

from tests.support.engines import PrivateDaemon

# With no network plugin to be found, it cannot make a bridge or a firewall rule on this machine.
# Image builds use the default below, as Podman 4.3 ignores the network that a build asks for.
_SETTINGS = """
[containers]
netns = "host"
base_hosts_file = "none"
default_ulimits = ["nofile=16384:16384", "nproc=16384:16384"]  # its own exceed what root may have in a container
[network]
network_backend = "cni"
cni_plugin_dirs = ["{folder}/networks"]
network_config_dir = "{folder}/networks"
[engine]
runtime = "runc"  # crun refuses a machine that mounts both versions of cgroups
cgroup_manager = "cgroupfs"
events_logger = "file"
tmp_dir = "{folder}/tmp"
"""


class PrivatePodman(PrivateDaemon):
    def __init__(self):
        super().__init__()
        (self.folder / "networks").mkdir()
        (self.folder / "containers.conf").write_text(_SETTINGS.format(folder=self.folder))
        self._command = [
            *("env", f"CONTAINERS_CONF={self.folder}/containers.conf", "podman"),
            *("--root", self.folder / "data", "--runroot", self.folder / "run"),
            *("system", "service", "--time", "0", self.url),
        ]

    def start(self):
        super().start(bridge=True)  # which only leaves out dockerd's --bridge=none


if __name__ == "__main__":
    with PrivatePodman() as podman, tempfile.TemporaryDirectory(prefix="reprorun-tests-") as home:
        podman.import_base()
        env = {"REPRORUN_TEST_HOME": home} | dict(os.environ) | podman.environment
        status = subprocess.call([sys.executable, "-m", *sys.argv[1:]], env=env)
    sys.exit(status)
