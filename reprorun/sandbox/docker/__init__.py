"""The Docker engine. The daemon may be on another machine, so it is given no path of this one."""

import contextlib
import os
import sys
import threading
from typing import Any

from docker.errors import NotFound

from reprorun.errors import SetupError
from reprorun.guest.layout import MAX_PROCESSES, SCRATCH, STORE, USER_ID
from reprorun.home import Home, digest
from reprorun.model.lock import Platform
from reprorun.retrying import patiently
from reprorun.sandbox.docker import nvidia
from reprorun.sandbox.docker.attached import Attached
from reprorun.sandbox.docker.daemon import connect, daemon_errors
from reprorun.sandbox.docker.images import Images
from reprorun.sandbox.engine import (
    Capabilities,
    Channel,
    Launch,
    OpenChannels,
    is_running,
    notable_cpu_features,
)
from reprorun.sandbox.gpus import Gpus

_HOME_LABEL, _RUNNER_LABEL = "reprorun.home", "reprorun.runner"
_DESCRIBE = "uname -m; getconf GNU_LIBC_VERSION; grep -m1 -E '^(flags|Features)' /proc/cpuinfo"


class Docker:
    def __init__(self, home: Home) -> None:
        self._api = connect()
        self._labels = {_HOME_LABEL: home.id, _RUNNER_LABEL: f"{os.getpid()}@{os.uname().nodename}"}
        self._volume = f"reprorun-{home.id}"
        self._images = Images(self._api)
        self._channels = OpenChannels()
        self.gpus = Gpus(lambda: nvidia.find_devices(self._start_once))
        self._leaving: list[threading.Thread] = []
        with daemon_errors():
            info = self._api.info()
            if info["OSType"] != "linux":
                raise SetupError("Docker is set to Windows containers; switch it to Linux containers")
            self._is_podman = "BuildahVersion" in info
            self._unified_cgroups = info.get("CgroupVersion") == "2"
            self._remove_abandoned()
            self._api.create_volume(self._volume, labels={_HOME_LABEL: home.id})
        daemon = digest(self._api.base_url, info["Name"], info["DockerRootDir"], info["KernelVersion"])
        self.capabilities = Capabilities(
            name="docker",
            store=f"docker-{daemon}",
            platform=self._describe(home, digest(daemon, self._images.get(()))),
            cores=info["NCPU"],
            memory=info["MemTotal"],
            installs_apt=True,
            has_compiler=False,
            limits_memory=bool(info["MemoryLimit"]),
            hides_host_loopback=sys.platform == "linux" and "Desktop" not in info["OperatingSystem"],
        )
        self._limits_processes = bool(info.get("PidsLimit"))

    def _describe(self, home: Home, key: str) -> Platform:
        if platform := home.recall("platforms", key, Platform):
            return platform
        channel = self.start(Launch(("sh", "-c", _DESCRIBE)))
        output = b"".join(iter(lambda: channel.receive(1 << 16), b"")).decode()
        complaint = channel.close()
        machine, libc, cpuinfo, *_ = [*output.splitlines(), "", "", ""]
        if not libc.startswith("glibc"):
            raise SetupError(
                f"the base image must be like Debian; check REPRORUN_BASE_IMAGE ({complaint.strip()})"
            )
        platform = Platform(machine, libc, notable_cpu_features(cpuinfo))
        home.remember("platforms", key, platform)
        return platform

    def start(self, launch: Launch) -> Channel:
        image = self._images.get(launch.apt)
        if launch.network:
            self._require_bridge()
        return patiently(lambda: self._channels.start(lambda: self._start(image, launch)))

    def _start_once(self, launch: Launch) -> Channel:
        """A daemon with no GPU refuses with a server error, which looks like an outage."""
        image = self._images.get(launch.apt)
        return self._channels.start(lambda: self._start(image, launch))

    def _require_bridge(self) -> None:
        with daemon_errors():
            if not any(network["Name"] in ("bridge", "podman") for network in self._api.networks()):
                raise SetupError("--network needs the daemon's bridge, and it has none; use --engine bwrap")

    def _start(self, image: str, launch: Launch) -> Channel:
        # Named by us, as a create that timed out may still have created.
        name = f"reprorun-{os.urandom(8).hex()}"
        try:
            with daemon_errors():
                self._api.create_container(
                    image,
                    name=name,
                    # Through sh, so that a missing program ends the sandbox as on bubblewrap, with no API error.
                    entrypoint=["/bin/sh", "-c", 'exec "$@"', "sh", *launch.argv],
                    user="0:0" if launch.writes_store else f"{USER_ID}:{USER_ID}",
                    hostname="localhost",
                    working_dir="/",
                    labels=self._labels,
                    environment=nvidia.environment(launch.device),
                    stdin_open=True,  # with detach=False the daemon closes it when we hang up, or die
                    use_config_proxy=False,
                    network_disabled=self._is_unwired(launch),
                    host_config=self._host_config(launch),
                )
                stream = self._api.attach_socket(name, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
                self._api.start(name)
        except BaseException:
            self._remove(name)
            raise
        return Attached(stream, lambda: self._remove(name), lambda channel: self._see_off(channel, name))

    def _is_unwired(self, launch: Launch) -> bool:
        """Such a container starts in a third of the time, but has no /etc/hosts, so the supervisor makes its /etc.

        NVIDIA's hook writes to /etc itself, and Podman gains nothing.
        """
        return not (launch.network or launch.device or self._is_podman)

    def _host_config(self, launch: Launch) -> Any:
        limited = launch.memory and self.capabilities.limits_memory
        # Podman refuses uid=, and has U for the container's user.
        owner = "U,notmpcopyup" if self._is_podman else f"uid={USER_ID},gid={USER_ID}"
        scratch = f"rw,exec,nosuid,nodev,mode=1777,{owner},size={launch.scratch_bytes}"
        is_cell = bool(launch.entries)
        own_etc = {"/etc": f"{owner},size=1m"} if is_cell and self._is_unwired(launch) else {}
        return self._api.create_host_config(
            auto_remove=True,
            binds=[f"{self._volume}:{STORE}:{'rw' if launch.writes_store else 'ro'}"],
            read_only=True,
            tmpfs=dict.fromkeys(SCRATCH, scratch) | own_etc,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            network_mode="bridge" if launch.network else "none",
            device_requests=nvidia.device_requests(launch.device),
            init=False,
            # The supervisor reads the cell's own counters, and the daemon's default may be the host's view.
            cgroupns="private" if self._unified_cgroups else None,
            log_config={"type": "none"},  # type: ignore[arg-type]
            mem_limit=launch.memory if limited else None,
            memswap_limit=launch.memory if limited else None,
            pids_limit=MAX_PROCESSES if launch.memory and self._limits_processes else None,
        )

    def _see_off(self, channel: Channel, name: str) -> None:
        """The next cell need not wait for this container's removal, but our exit does."""

        def wait() -> None:
            with contextlib.suppress(SetupError), daemon_errors(), contextlib.suppress(NotFound):
                self._api.wait(name, condition="removed", timeout=120)

        thread = threading.Thread(target=wait, daemon=True)
        thread.start()
        self._leaving.append(thread)
        self._channels.forget(channel)

    def _remove(self, name: str) -> None:
        with contextlib.suppress(SetupError), daemon_errors():
            self._api.remove_container(name, force=True)

    def _remove_abandoned(self) -> None:
        """A runner that died between create and start, or a daemon that did, leaves a container behind."""
        filters = {"label": f"{_HOME_LABEL}={self._labels[_HOME_LABEL]}"}
        for container in self._api.containers(all=True, filters=filters):
            pid, _, host = container["Labels"].get(_RUNNER_LABEL, "").partition("@")
            if container["State"] != "running" and host == os.uname().nodename and not is_running(int(pid)):
                self._remove(container["Id"])

    def close(self) -> None:
        self.gpus.close()
        self._channels.close()
        for thread in list(self._leaving):
            thread.join()
        self._api.close()

    def remove_store(self) -> None:
        with daemon_errors(), contextlib.suppress(NotFound):
            self._api.remove_volume(self._volume)
