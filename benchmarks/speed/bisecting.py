"""A bisect of a 100-package freeze with 30 changes, one of which breaks the script.

Every contender starts with all its downloads cached, and with no environment and no packages' bytecode. Only ours
goes on to find the first bad release.
"""

import functools
import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.speed.timing import REPRORUN, call, seconds
from reprorun.guest.keeper.venv import bytecode_path
from reprorun.home import Home

SCRIPT = "import flask, requests, sqlalchemy, yaml\nimport pandas\n\nprint(pandas.Series([1, 2]).sum())\n"
CULPRIT, FIRST_BAD = "numpy", "2.0.0"
PYTHON = "3.11"
OURS, LOOP = "reprorun on bubblewrap", "delta debugging over fresh uv environments"


def measure(scratch: Path) -> dict[str, float]:
    bench = _Bench(scratch)
    figures = {OURS: bench.time(bench.ours), LOOP: bench.time(bench.plain_loop)}
    return figures | {f"{LOOP} / ours": figures[LOOP] / figures[OURS]}


class _Bench:
    def __init__(self, scratch: Path) -> None:
        self.scratch, self.tools = scratch, scratch / "tools/bin"
        self.home = Home.locate(scratch / "home")
        rows = [line.split() for line in Path(__file__).with_suffix(".txt").read_text().splitlines()[1:]]
        self.good, self.bad = ({row[0]: row[column] for row in rows} for column in (1, -1))
        self.changes = tuple(name for name in self.good if self.good[name] != self.bad[name])
        self._write("good.txt", ())
        self._write("bad.txt", self.changes)
        (scratch / "repro.py").write_text(SCRIPT)
        call(sys.executable, "-m", "venv", self.tools.parent)
        call(self.tools / "pip", "install", "uv")
        self.env = {
            "PATH": f"{self.tools}:/usr/bin:/bin",
            "UV_CACHE_DIR": str(scratch / "uv"),
            "UV_PYTHON": shutil.which(f"python{PYTHON}") or PYTHON,
        }

    def _write(self, name: str, moved: tuple[str, ...]) -> None:
        pins = self.good | {each: self.bad[each] for each in moved}
        (self.scratch / name).write_text("".join(f"{each}=={version}\n" for each, version in pins.items()))

    def _call(self, *command: object) -> str:
        return call(*command, cwd=self.scratch, env=self.env)

    def time(self, contender: Callable[[], None]) -> float:
        contender()  # fills its download cache
        self._forget_all_but_downloads()
        return seconds(contender)

    def _forget_all_but_downloads(self) -> None:
        store = self.home.cache / "store"
        for kind in ("locks", "drafts", "environments", "uncompiled"):
            shutil.rmtree(self.home.cache / kind, ignore_errors=True)
        for folder in store.glob("envs/*"):
            shutil.rmtree(folder)
        for listing in store.glob("packages/*/.reprorun/compiled-*"):
            package, tag = listing.parents[1], listing.name.removeprefix("compiled-")
            for module in listing.read_text().splitlines():
                Path(bytecode_path(str(package / module), tag)).unlink(missing_ok=True)
            listing.unlink()

    def ours(self) -> None:
        ends = ("--good", "good.txt", "--bad", "bad.txt")
        options = ("--py", PYTHON, "--engine", "bwrap", "--format", "json")
        home = {"REPRORUN_HOME": str(self.home.data)}
        result = json.loads(call(REPRORUN, "bisect", "repro.py", *ends, *options, cwd=self.scratch, env=home))
        _require([(each["name"], each["first_bad"]) for each in result["culprits"]], [(CULPRIT, FIRST_BAD)])

    def plain_loop(self) -> None:
        fails = functools.cache(self._fails)
        _require((fails(()), fails(self.changes)), (False, True))
        _require(_ddmin(self.changes, fails), (CULPRIT,))

    def _fails(self, moved: tuple[str, ...]) -> bool:
        self._write("probe.txt", moved)
        self._call("uv", "venv", "--clear", "probe")
        self._call("uv", "pip", "install", "--python", "probe", "--no-deps", "-r", "probe.txt")
        try:
            self._call(self.scratch / "probe/bin/python", "repro.py")
        except RuntimeError:
            return True
        return False


def _ddmin(changes: tuple[str, ...], fails: Callable[[tuple[str, ...]], bool]) -> tuple[str, ...]:
    count = 2
    while len(changes) > 1:
        parts = [changes[len(changes) * n // count : len(changes) * (n + 1) // count] for n in range(count)]
        rests = [tuple(each for each in changes if each not in part) for part in parts]
        if part := next(filter(fails, parts), None):
            changes, count = part, 2
        elif rest := next(filter(fails, rests), None):
            changes, count = rest, max(2, count - 1)
        elif count < len(changes):
            count = min(2 * count, len(changes))
        else:
            break
    return changes


def _require(found: object, wanted: object) -> None:
    if found != wanted:
        raise RuntimeError(f"a contender gave {found}, not {wanted}")
