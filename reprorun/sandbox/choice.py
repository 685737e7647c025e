"""Picks the engine."""

import os
import resource
import sys
from pathlib import Path

from reprorun.errors import InputError, NoEngineError, SetupError
from reprorun.home import Home
from reprorun.sandbox.engine import Engine

ENGINES = ("docker", "bwrap")
_OPEN_FILES = 10240


def open_engine(name: str, home: Home) -> Engine:
    """`auto` is Docker when a daemon answers, and bubblewrap otherwise."""
    _allow_open_files()
    if name == "docker":
        from reprorun.sandbox.docker import Docker

        return Docker(home)
    if name == "bwrap":
        from reprorun.sandbox.bwrap import Bubblewrap

        return Bubblewrap(home)
    if name != "auto":
        raise InputError(f"there is no engine {name!r}; choose auto, docker or bwrap")
    problems = {}
    for candidate in ENGINES if _daemon_is_configured() else reversed(ENGINES):
        try:
            return open_engine(candidate, home)
        except SetupError as error:
            # A daemon that answers but fails must not change the engine, and with it the system libraries.
            if candidate == "docker" and not isinstance(error, NoEngineError):
                raise type(error)(f"{error}; or use --engine bwrap") from None
            problems[candidate] = error
    raise SetupError("no sandbox can be started. " + " ".join(f"{problems[name]}." for name in ENGINES))


def _allow_open_files() -> None:
    """macOS starts at 256, which parallel downloads and rattler's installer pass."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _daemon_is_configured() -> bool:
    """Spares a machine without Docker the import of its SDK."""
    if sys.platform != "linux" or os.environ.get("DOCKER_HOST") or os.environ.get("DOCKER_CONTEXT"):
        return True
    contexts = Path(os.environ.get("DOCKER_CONFIG") or os.path.expanduser("~/.docker"), "contexts")
    return os.path.exists("/var/run/docker.sock") or os.path.exists(contexts)
