"""`schedule`."""

import json
import os
import re
import shutil
import sys
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path
from urllib.parse import unquote

from reprorun.api.arguments import StrPath
from reprorun.api.nightly_entry import slug
from reprorun.api.running import Tell
from reprorun.errors import InputError
from reprorun.home import Home
from reprorun.index.settings import without_credentials
from reprorun.nightly.identity import repository_root
from reprorun.nightly.suite import FILE_NAME, Suite, read_suite
from reprorun.schedule import LocalJob, crontab_line, github_workflow, systemd_units
from reprorun.schedule.checks import SECRET_NAME, URL_PASSWORD

# What decides where history lies, which daemon answers, and where packages come from.
_SETTINGS = re.compile(
    r"REPRORUN_\w+|DOCKER_(HOST|CONTEXT|CONFIG|CERT_PATH|TLS_VERIFY)|XDG_(DATA|CACHE|CONFIG)_HOME"
    r"|(?i:(https?|all|no)_proxy)|SSL_(CERT_FILE|CERT_DIR|CLIENT_CERT)|REQUESTS_CA_BUNDLE|NETRC"
    r"|(PIP|UV)_\w*(INDEX|FIND_LINKS|CONFIG|CERT|PROXY|_HOST|TIMEOUT)\w*"
)
_PATH_SETTINGS = re.compile(r"REPRORUN_HOME|\w+_(FILE|BUNDLE|CERT|CERT_PATH)|NETRC|DOCKER_CONFIG")
_PROGRAMS = ("git", "bwrap", "slirp4netns", "pasta", "docker", "ssh", "nvidia-smi")


@dataclass(frozen=True)
class Schedule:
    files: dict[str, str]  # by name
    folder: Path | None  # where its scheduler looks for them; None for a crontab line
    next_step: str


def schedule(
    kind: str,
    suite: StrPath = FILE_NAME,
    *,
    at: str = "03:00",
    name: str | None = None,
    engine: str = "auto",
    page: StrPath | None = None,
    source: str | None = None,
    tell: Tell = lambda _: None,
) -> Schedule:
    """The files that run a suite every day under "systemd", "cron" or "github". Writes nothing."""
    read, moment = read_suite(Path(suite)), _read_time(at)
    if kind == "github":
        if page:
            raise InputError("a workflow reports to its step summary; leave out --page")
        if engine == "bwrap":
            tell("The workflow runs on Docker, because GitHub's machines restrict bubblewrap.")
        return _workflow(read, moment, name, source)
    if kind not in ("systemd", "cron") or source:
        raise InputError("a schedule is for systemd, cron or github, and only github takes --source")
    # With -P, a folder named reprorun in the scheduler's working folder cannot stand in for the program.
    command = [sys.executable, "-P", "-m", "reprorun", "nightly", os.path.abspath(read.path)]
    command += ["--engine", engine] if engine != "auto" else []
    command += ["--format", "html", "--output", os.path.abspath(page)] if page else []
    job = LocalJob(tuple(command), moment, Home.locate().data, _variables(tell), name or _name(read))
    if kind == "cron":
        return Schedule({job.name: crontab_line(job)}, None, "Add this line with `crontab -e`.")
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user")
    start = f"systemctl --user daemon-reload && systemctl --user enable --now {job.name}.timer"
    return Schedule(
        systemd_units(job),
        folder,
        f"Start it with `{start}`. `loginctl enable-linger` lets it run after logout.",
    )


def _name(suite: Suite) -> str:
    return f"reprorun-{slug(suite.name)}"


def _read_time(text: str) -> time:
    try:
        return datetime.strptime(text.strip(), "%H:%M").time()
    except ValueError:
        raise InputError(f"--at {text!r} is not a time of day; write it like 03:00") from None


def _variables(tell: Tell) -> dict[str, str]:
    """The settings in force now, since a scheduler starts with none."""
    found = (os.path.dirname(path) for path in map(shutil.which, _PROGRAMS) if path)
    variables = {"PATH": ":".join(dict.fromkeys([*filter(os.path.isabs, found), "/usr/bin", "/bin"]))}
    for name, value in sorted(os.environ.items()):
        if not (value and _SETTINGS.fullmatch(name)) or name == "REPRORUN_ENGINE":
            continue
        secret = SECRET_NAME.search(name)
        if secret or URL_PASSWORD.search(value):
            tell(f"The credential in {name} is not written. Put it in ~/.netrc, pip.conf or uv.toml.")
            value = re.sub(r"://[^/\s]*@", "://", value)
        if not secret:
            is_path = _PATH_SETTINGS.fullmatch(name)
            variables[name] = os.path.abspath(os.path.expanduser(value)) if is_path else value
    return variables


def _workflow(suite: Suite, at: time, name: str | None, source: str | None) -> Schedule:
    root = repository_root(suite.folder)
    if root is None:
        raise InputError(f"{suite.path} is not in a git repository, which a workflow needs")
    path = (suite.folder.resolve() / suite.path.name).relative_to(root)
    name = name or (
        "reprorun-nightly" if path == Path(FILE_NAME) else f"reprorun-{slug(str(path.with_suffix('')))}"
    )
    files = github_workflow(path, at, source or _own_source(root), name=name)
    return Schedule(files, root / ".github/workflows", "Commit it, with the suite and its scripts.")


def _own_source(root: Path) -> str:
    """What pip needs to install this very reprorun on another machine."""
    from importlib.metadata import distribution

    installed = distribution("reprorun")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    url = without_credentials(origin.get("url", ""))
    if not url:
        return f"reprorun=={installed.version}"
    if not url.startswith("file:"):
        return f"git+{url}@{origin['vcs_info']['commit_id']}" if "vcs_info" in origin else url
    folder = Path(unquote(url.removeprefix("file://")))
    if not folder.is_relative_to(root):
        raise InputError(
            "this reprorun was installed from a path that GitHub cannot reach; give --source, such as git+URL@REF"
        )
    return f"./{folder.relative_to(root)}"
