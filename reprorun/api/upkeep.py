"""`cache` and `doctor`."""

import contextlib
import re
import shutil
import time
from collections.abc import Callable, Iterator

from reprorun.api.arguments import StrPath
from reprorun.errors import InputError, ReprorunError, SetupError
from reprorun.history import History
from reprorun.home import Home
from reprorun.index.access import IndexAccess
from reprorun.model.upkeep import Finding, Item
from reprorun.planning.interpreters import Interpreters
from reprorun.runner import Runner
from reprorun.sandbox import ENGINES, Capabilities, Engine, open_engine
from reprorun.sizes import parse_size, show_size
from reprorun.store import upkeep

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_LITTLE_DISK = 2 << 30


def usage(*, engine: str = "auto", home: StrPath | None = None) -> list[Item]:
    located = Home.locate(home)
    with Runner(located, engine) as runner:
        return upkeep.usage(located, runner.store)


def prune(
    *,
    older_than: str | None = None,
    max_size: str | None = None,
    engine: str = "auto",
    home: StrPath | None = None,
) -> list[Item]:
    """Returns what was removed. With neither bound, it keeps to the default size limit."""
    before = time.time() - _read_age(older_than) if older_than else 0
    limit = parse_size(max_size, "--max-size") if max_size else None if older_than else upkeep.size_limit()
    located = Home.locate(home)
    with Runner(located, engine) as runner:
        return upkeep.prune(located, runner.store, before=before, limit=limit)


def _read_age(text: str) -> float:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw]?)", text.strip().lower())
    if not found:
        raise InputError(f"--older-than {text!r} is not an age; write it like 12h, 30d or 4w")
    return float(found[1]) * _SECONDS[found[2] or "d"]


def clear(*, engine: str = "auto", home: StrPath | None = None) -> None:
    """Removes the engine's store and every cache. History stays."""
    located = Home.locate(home)
    with contextlib.closing(open_engine(engine, located)) as opened:
        opened.remove_store()
    for path in located.cache.iterdir():
        if path.name != "store":  # bubblewrap's, which goes only with that engine
            shutil.rmtree(path, ignore_errors=True)


def build_log(name: str, *, home: StrPath | None = None) -> str:
    """`name` is what a drift reason gives, or a package's name for its latest log."""
    logs = Home.locate(home).path("logs", "")
    found = [path for path in logs.glob("*.log") if name in (path.stem, path.stem.rpartition("-")[0])]
    if not found:
        raise InputError(f"there is no build log named {name!r}; --refresh builds it again")
    return max(found, key=lambda path: path.stat().st_mtime).read_text()


def doctor(*, home: StrPath | None = None) -> list[Finding]:
    located = Home.locate(home)
    findings: list[Finding] = []
    usable = []
    for name in ENGINES:
        try:
            with contextlib.closing(open_engine(name, located)) as engine:
                usable.append(engine.capabilities)
                findings += [*_describe(engine.capabilities), _gpus(engine)]
        except ReprorunError as error:
            findings.append(Finding(name, "unusable", str(error)))
    checks: dict[str, Callable[[], str]] = {
        "history": lambda: _history(located),
        "package index": lambda: _index(located),
    }
    if usable:
        checks["interpreters"] = lambda: _interpreters(located, usable[0])
    for subject, check in checks.items():
        try:
            findings.append(Finding(subject, "ok", check()))
        except ReprorunError as error:
            findings.append(Finding(subject, "unusable", str(error)))
    free = shutil.disk_usage(located.cache).free
    advice = "; free some, or run `reprorun cache prune --max-size 5g`" if free < _LITTLE_DISK else ""
    return [
        *findings,
        Finding("disk", "limited" if advice else "ok", f"{show_size(free)} free in {located.cache}{advice}"),
    ]


def _describe(engine: Capabilities) -> Iterator[Finding]:
    platform = engine.platform
    machine = f"{platform.architecture}, {platform.libc}, {engine.cores} cores, {show_size(engine.memory)}"
    yield Finding(engine.name, "ok", machine)
    if not engine.limits_memory:
        yield Finding(
            f"{engine.name} limits",
            "limited",
            "no cgroup is delegated, so memory is polled: a fast spike or a memfd can pass the limit. "
            "For a hard limit, start reprorun, or a rootless daemon, from a systemd user service or scope",
        )
    if not (engine.has_compiler or engine.installs_apt):
        yield Finding(
            f"{engine.name} compiler", "ok", "this machine has none, so source builds fetch conda-forge's"
        )


def _gpus(engine: Engine) -> Finding:
    """To have none is no fault."""
    try:
        gpus = [device.gpu for device in engine.gpus.devices()]
        detail = f"{', '.join(gpu.name for gpu in gpus)}; driver {gpus[0].driver} (CUDA {gpus[0].cuda})"
    except SetupError as error:
        detail = f"none; {error}"
    return Finding(f"{engine.capabilities.name} GPUs", "ok", detail)


def _history(home: Home) -> str:
    with History(home.history) as history:
        return f"{history.query('SELECT count(*) FROM runs')[0][0]} runs in {home.history}"


def _index(home: Home) -> str:
    access = IndexAccess(home, refresh=True)
    access.index().releases("pip")
    own = access.settings.default is not None or access.settings.extra
    return "yours answers, as set for pip or uv" if own else "the public one answers"


def _interpreters(home: Home, engine: Capabilities) -> str:
    releases = Interpreters(home, engine.platform, refresh=True).releases()
    return f"conda-forge has {len(releases)} CPython releases, from {releases[0]} to {releases[-1]}"
