"""Makes environments ready, and runs jobs in them."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

from reprorun.errors import CancelledError, SetupError
from reprorun.guest.layout import HOME, STORE
from reprorun.home import Home, digest
from reprorun.index.access import IndexAccess
from reprorun.model.exit import Exit
from reprorun.model.lock import CondaPackage, Package, Prefix
from reprorun.once import Turns
from reprorun.retrying import patiently
from reprorun.sandbox import Engine, Gate, Job, Site, Stage, run_job
from reprorun.store.bytecode import Uncompiled
from reprorun.store.contents import Contents, prefix_entry
from reprorun.store.keeper import Keeper, KeeperGoneError
from reprorun.store.toolkit import current_toolkit, seed

_DOWNLOADS = 12
_CLEAN_ENVIRONMENT = {"HOME": HOME, "USER": "repro", "LOGNAME": "repro", "LANG": "C.UTF-8"}


class Store:
    """A warm job goes straight to the environment that held its lock last time, and starts no keeper."""

    def __init__(self, home: Home, engine: Engine, access: IndexAccess) -> None:
        self._home, self._engine, self._access = home, engine, access
        self._toolkit = current_toolkit()
        self._hints = f"environments/{engine.capabilities.store}"
        self.uncompiled = Uncompiled(home, engine.capabilities.store)
        self.grew = False
        self._keeper: Keeper | None = None
        self._opening = threading.Lock()
        self._turns = Turns()
        self._stored: set[tuple[Keeper, str]] = set()
        self._transfers = ThreadPoolExecutor(_DOWNLOADS, "transfer")

    def run(
        self, contents: Contents, job: Job, stage: Stage = lambda _: None, gate: Gate = contextlib.nullcontext
    ) -> Exit:
        """`gate` is held while the job itself runs. A job that failed on damaged files runs again on new ones."""

        def run_at(environment: str) -> Exit:
            site = Site(key, environment, prefix_entry(contents.interpreter.prefix))
            return run_job(
                self._engine, self._toolkit, site, _inside(environment, contents, job), stage, gate
            )

        key = digest(self._toolkit.guest, contents.interpreter.prefix.name, list(contents.packages))
        # A shell leaves the store as it is.
        uncompiled = {} if job.terminal else self.uncompiled.take(contents)
        hint = None if uncompiled else self._home.recall(self._hints, key, str)
        ended = run_at(hint) if hint else Exit(stale=True)
        for _ in range(2):
            if not (ended.stale or ended.damaged):
                break
            if ended.damaged:
                self.call("discard", entries=ended.damaged)
                self._stored.clear()
            with self._ready(key, contents, uncompiled, stage) as environment:
                ended = run_at(environment)
            uncompiled = {}
        if ended.stale or ended.damaged:
            raise SetupError(ended.problem or "the store is damaged; empty it with `reprorun cache clear`")
        with contextlib.suppress(OSError):
            os.utime(self._home.path(self._hints, key))
        return ended

    def call(self, operation: str, **arguments: object) -> Any:
        return self._open().call(operation, **arguments)

    def require_gpu(self) -> None:
        """Raises SetupError before gigabytes are installed for a job that cannot run."""
        self._engine.gpus.devices()

    def last_used(self) -> dict[str, float]:
        """When a job last ran in each environment. Cells cannot write that down in the store."""
        used: dict[str, float] = {}
        for path in self._home.path(self._hints, "").glob("[!.]*"):
            with contextlib.suppress(OSError):
                if environment := self._home.recall(self._hints, path.name, str):
                    used[environment] = max(used.get(environment, 0), path.stat().st_mtime)
        return used

    def close_keeper(self) -> None:
        """Gives up this runner's hold on everything that it stored."""
        keeper, self._keeper = self._keeper, None
        if keeper:
            keeper.close()

    def close(self) -> None:
        self._transfers.shutdown(wait=False, cancel_futures=True)
        self.close_keeper()

    def _open(self) -> Keeper:
        with self._opening:
            if self._access.cancelled.is_set():
                raise CancelledError
            if self._keeper is None or not self._keeper.alive:
                self.close_keeper()
                self._keeper = self._start_keeper()
            return self._keeper

    def _start_keeper(self) -> Keeper:
        for replace_toolkit in (False, True):  # it may be missing, and if it is not, damaged
            with contextlib.suppress(KeeperGoneError):
                return Keeper(self._engine, self._toolkit)
            seed(self._home, self._engine, self._toolkit, replace=replace_toolkit)
        return Keeper(self._engine, self._toolkit)

    @contextlib.contextmanager
    def _ready(
        self, key: str, contents: Contents, uncompiled: dict[str, set[str]], stage: Stage
    ) -> Iterator[str]:
        stage("installing")
        try:
            keeper, lease, environment = self._provide(key, contents, stage)
        except KeeperGoneError:
            keeper, lease, environment = self._provide(key, contents, stage)
        try:
            self._home.remember(self._hints, key, environment)
            if uncompiled:
                stage("compiling")
                modules = sorted(set().union(*uncompiled.values()))
                with contextlib.suppress(SetupError):  # bytecode only saves time
                    refused = keeper.call("compile", environment=environment, modules=modules)
                    self.uncompiled.refuse(contents, uncompiled, refused)
            yield environment
        finally:
            with contextlib.suppress(KeeperGoneError):
                keeper.call("release", lease=lease)

    def _provide(self, key: str, contents: Contents, stage: Stage) -> tuple[Keeper, int, str]:
        keeper, python = self._open(), prefix_entry(contents.interpreter.prefix)
        prefixes = {prefix_entry(prefix): prefix for prefix in (contents.interpreter.prefix, *contents.tools)}
        missing = keeper.call("hold", lease=0, entries=[*prefixes, *contents.packages])
        for entry in (entry for entry in missing if entry in prefixes):
            stage(f"installing {prefixes[entry].name.rpartition('-')[0]}")
            self._add(keeper, entry, partial(self._install, keeper, prefixes[entry], python=entry == python))
        wheels = [entry for entry in missing if entry in contents.packages]

        def unpack(entry: str) -> None:
            self._add(keeper, entry, partial(self._unpack, keeper, entry, contents.packages[entry], python))

        for done, _ in enumerate(self._transfers.map(unpack, wheels), 1):
            stage(f"installing {done}/{len(wheels)}")
        lease = keeper.number()
        packages = list(contents.packages)
        return (
            keeper,
            lease,
            keeper.call("environment", lease=lease, key=key, interpreter=python, packages=packages),
        )

    def _add(self, keeper: Keeper, entry: str, add: Callable[[], None]) -> None:
        with self._turns(entry):
            if (keeper, entry) not in self._stored:
                self.grew = True
                add()
                self._stored.add((keeper, entry))

    def _upload(self, keeper: Keeper, package: Package) -> int:
        return patiently(lambda: keeper.upload(partial(self._access.stream, package)))

    def _unpack(self, keeper: Keeper, entry: str, wheel: Package, python: str) -> None:
        upload = self._upload(keeper, wheel)
        keeper.call(
            "unpack", entry=entry, name=wheel.name, filename=wheel.filename, upload=upload, interpreter=python
        )

    def _install(self, keeper: Keeper, prefix: Prefix, *, python: bool) -> None:
        def upload(archive: CondaPackage) -> tuple[str, int]:
            filename = archive.url.rpartition("/")[2]
            return filename, self._upload(keeper, Package("", "", filename, archive.url, archive.sha256))

        uploads = dict(self._transfers.map(upload, prefix.packages))
        keeper.call("install_prefix", entry=prefix_entry(prefix), uploads=uploads, python=python)


def _inside(environment: str, contents: Contents, job: Job) -> Job:
    root, tools = f"{STORE}/{environment}", [prefix_entry(tool) for tool in contents.tools]
    system = job.env.get("PATH", "/usr/local/bin:/usr/bin:/bin")
    path = ":".join([f"{root}/bin", *(f"{STORE}/{tool}/bin" for tool in tools), system])
    argv = (f"{root}/bin/python", *job.argv[1:]) if job.argv[0] == "python" else job.argv
    env = {**_CLEAN_ENVIRONMENT, "VIRTUAL_ENV": root, **job.env, "PATH": path}
    return replace(job, argv=argv, env=env, tools=tuple(tools))
