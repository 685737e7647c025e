"""Reaching the daemon, and saying what to do when that fails."""

import contextlib
import os
import sys
from collections.abc import Iterator

import docker
import requests
from docker.constants import DEFAULT_DOCKER_API_VERSION
from docker.errors import APIError, DockerException

from reprorun.errors import NoEngineError, OutageError, SetupError

_GREETING_SECONDS = 15
_TIMEOUT_SECONDS = 120
_CONNECTIONS = 64


def connect() -> docker.APIClient:
    """Raises NoEngineError when there is no daemon for this user, and SetupError when one is set up wrongly."""
    where = os.environ.get("DOCKER_HOST") or "its socket"
    try:
        # With a version it sends nothing yet. The index's proxy and CA variables must not apply to the daemon.
        api = docker.from_env(
            version=DEFAULT_DOCKER_API_VERSION, timeout=_GREETING_SECONDS, max_pool_size=_CONNECTIONS
        ).api
    except Exception as error:  # paramiko, for ssh://, has errors of its own
        hint = "; for ssh://, install reprorun's ssh extra" if "paramiko" in str(error) else ""
        raise SetupError(f"Docker's settings cannot be used: {error}{hint}") from None
    api.trust_env = False
    try:
        api._version = api.version(api_version=False)["ApiVersion"]  # type: ignore[attr-defined]
    except requests.exceptions.SSLError as error:
        raise SetupError(f"Docker at {where} failed its TLS check; see DOCKER_CERT_PATH ({error})") from None
    except (DockerException, requests.RequestException) as error:
        if "Permission denied" in str(error):
            fix = "run `sudo usermod -aG docker $USER` and log in again"
            raise NoEngineError(f"Docker refuses this user at {where}: {fix}") from None
        start = "`sudo systemctl start docker`" if sys.platform == "linux" else "Docker Desktop"
        raise NoEngineError(
            f"Docker has no daemon at {where}: start it with {start}, or set DOCKER_HOST"
        ) from None
    api.timeout = _TIMEOUT_SECONDS
    # A build would ask every credential helper, and send all their passwords. Ours start from a local image.
    api._set_auth_headers = lambda headers: None  # type: ignore[attr-defined]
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
