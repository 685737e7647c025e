"""The base image, and a layer for each set of apt packages. No image holds an environment."""

import io
import os
from pathlib import Path

import docker
from docker.errors import ImageNotFound

from reprorun.errors import SetupError
from reprorun.home import digest
from reprorun.once import Once
from reprorun.retrying import patiently
from reprorun.sandbox.docker.daemon import daemon_errors

DEFAULT_BASE = "debian:bookworm-slim"  # trixie's glibc refuses some older torch wheels
DOCKERFILES = Path(__file__).parents[2] / "images"
# The builder knows these names, and keeps their values out of the image and its history.
_PROXIES = ("http_proxy", "https_proxy", "no_proxy")


def base_name() -> str:
    return os.environ.get("REPRORUN_BASE_IMAGE") or DEFAULT_BASE


class Images:
    def __init__(self, api: docker.APIClient) -> None:
        self._api = api
        self._built: Once[str] = Once()

    def get(self, apt: tuple[str, ...]) -> str:
        packages = " ".join(sorted(set(apt)))
        return self._built.get(packages, lambda: patiently(lambda: self._provide(packages)))

    def _provide(self, packages: str) -> str:
        with daemon_errors():
            if packages:
                return self._build("apt", {"BASE": self.get(()), "PACKAGES": packages})
            return self._build("base", {"BASE": self._find(base_name()) or self._pull(base_name())})

    def _find(self, name: str) -> str | None:
        try:
            found: str = self._api.inspect_image(name)["Id"]  # type: ignore[no-untyped-call]
        except ImageNotFound:
            return None
        return found

    def _pull(self, name: str, login: dict[str, str] | None = None) -> str:
        try:
            errors = [
                step["error"]
                for step in self._api.pull(name, auth_config=login, stream=True, decode=True)
                if "error" in step
            ]
        except docker.errors.APIError as error:
            errors = [str(error.explanation)]
        except docker.errors.DockerException:  # a credential helper that is not on the PATH, as under cron
            if login is not None:
                raise
            return self._pull(name, login={})
        if found := self._find(name):
            return found
        fix = "set REPRORUN_BASE_IMAGE to a Debian image that the daemon can get"
        raise SetupError(f"Docker could not pull {name} ({' '.join(errors)[-200:]}): {fix}")

    def _build(self, folder: str, arguments: dict[str, str]) -> str:
        dockerfile = (DOCKERFILES / folder / "Dockerfile").read_bytes()
        tag = f"reprorun-{folder}:{digest(dockerfile, arguments)}"
        if self._find(tag):
            return tag
        proxies = {name: value for name in _PROXIES if (value := os.getenv(name) or os.getenv(name.upper()))}
        steps = self._api.build(
            fileobj=io.BytesIO(dockerfile),
            tag=tag,
            buildargs=arguments | proxies,
            network_mode=os.environ.get("REPRORUN_DOCKER_NETWORK"),
            rm=True,
            forcerm=True,
            decode=True,
        )
        log = "".join(step.get("stream") or step.get("error") or "" for step in steps)
        if self._find(tag):
            return tag
        lines = [line[line.index("E: ") + 3 :] for line in log.splitlines() if "E: " in line]
        cause = "; ".join(lines[:3] or log.splitlines()[-2:])
        what = (
            f"apt could not install {arguments['PACKAGES']}" if folder == "apt" else "the image did not build"
        )
        raise SetupError(f"{what} ({cause}); check the names and REPRORUN_DOCKER_NETWORK")
