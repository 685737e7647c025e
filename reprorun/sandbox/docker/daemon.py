"""Reaching the daemon, and saying what to do when that fails."""

import contextlib
import os
import sys
from collections.abc import Iterator

import docker
import requests
from docker.errors import APIError, DockerException

from reprorun.errors import NoEngineError, OutageError, SetupError

_GREETING_SECONDS = 15
_TIMEOUT_SECONDS = 120
_CONNECTIONS = 64


def connect() -> docker.APIClient:
    try:
        api = docker.from_env(timeout=_GREETING_SECONDS, max_pool_size=_CONNECTIONS).api
    except DockerException as error:
        where = os.environ.get("DOCKER_HOST") or "its socket"
        if "Permission denied" in str(error):
            fix = "run `sudo usermod -aG docker $USER` and log in again"
            raise NoEngineError(f"Docker refuses this user at {where}: {fix}") from None
        if "server API version" not in str(error):
            raise NoEngineError(f"Docker's settings cannot be used: {error}") from None
        fix = "`sudo systemctl start docker`" if sys.platform == "linux" else "Docker Desktop"
        raise NoEngineError(
            f"Docker has no daemon at {where}: start it with {fix}, or set DOCKER_HOST"
        ) from None
    api.timeout = _TIMEOUT_SECONDS
    return api


@contextlib.contextmanager
def daemon_errors() -> Iterator[None]:
    try:
        yield
    except APIError as error:
        kind = OutageError if error.is_server_error() else SetupError
        raise kind(f"Docker refused: {' '.join(str(error.explanation).split())}") from None
    except (DockerException, requests.RequestException, OSError) as error:
        raise OutageError(
            f"Docker did not answer ({type(error).__name__}); check the daemon and run again"
        ) from None
