"""What tells one suite file from another, wherever it is checked out."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from reprorun.history.suites import SuiteIdentity
from reprorun.home import digest
from reprorun.nightly.cells import Watched
from reprorun.nightly.suite import Suite


def repository_root(folder: Path) -> Path | None:
    folder = folder.resolve()
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def identify(suite: Suite, watched: Sequence[Watched]) -> SuiteIdentity:
    path = suite.path.resolve()
    marks = [digest(entry.name, entry.values) for entry in suite.entries]
    marks += [digest(each.name, each.repro.files) for each in watched]
    return SuiteIdentity(str(path), _origin(path), tuple(marks))


def _origin(path: Path) -> str | None:
    root = repository_root(path.parent)
    if root is None:
        return None
    try:
        command = ["git", "config", "--get", "remote.origin.url"]
        url = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False).stdout.strip()
    except (OSError, UnicodeError):
        return None
    # One repository has an address for ssh, one for https, and on CI one with a token in it.
    address = re.sub(r"^(\w+://)?([^/]*@)?|(\.git)?/*$", "", url).replace(":", "/").lower()
    return digest(address, bytes(path.relative_to(root))) if address else None
