"""Plans a cell, builds what has no wheel, and plans again with what the builds revealed."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from reprorun.errors import OutageError, SetupError
from reprorun.home import digest
from reprorun.index.access import IndexAccess
from reprorun.model.cell import Options
from reprorun.model.lock import Build, Interpreter, Lock, Package
from reprorun.model.report import Freeze
from reprorun.model.task import Question
from reprorun.once import Once
from reprorun.sandbox import Capabilities, Stage
from reprorun.store import Contents, Store

if TYPE_CHECKING:
    from reprorun.planning.catalog import Catalog

_LOOKUPS = 32
# Raised whenever the planner's rules change, so that no lock from older rules is used.
_RULES = 1
# What the index lacked may have been published since.
_GAPS_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class Prepared:
    lock: Lock
    wheels: tuple[Package, ...]  # the lock's packages, with each source replaced by the wheel built from it

    @property
    def contents(self) -> Contents:
        return Contents(self.lock.interpreter, self.wheels)


class Preparer:
    def __init__(
        self,
        access: IndexAccess,
        capabilities: Capabilities,
        store: Store | None,
        *,
        retry_builds: bool = False,
    ) -> None:
        """Without a store it can only plan."""
        self._retry_builds = retry_builds
        self.access, self.capabilities, self.store = access, capabilities, store
        self.home = access.home
        self.build_slots = threading.Semaphore(capabilities.cores)
        self._lookups = ThreadPoolExecutor(_LOOKUPS, "lookup")
        self._prepared: Once[Prepared | SetupError] = Once()
        self._building: Once[Build] = Once()
        self._builds: dict[str, Build] = {}

    def close(self) -> None:
        self._lookups.shutdown(wait=False, cancel_futures=True)

    def plan(self, question: Question) -> tuple[Lock, list[Package]]:
        """The lock as far as it is known, and its source builds that are still pending."""
        key = self._key(question)
        if prepared := self._recall("locks", key):
            return prepared.lock, []
        state = digest(key, self._builds_stamp())
        if drafted := self._recall("drafts", state):
            return drafted.lock, self._pending(drafted.lock, question.options)
        lock, pending, floats = self._draft(question)
        if not floats:
            self.home.remember("drafts", state, Prepared(lock, ()))
        return lock, pending

    def prepare(self, question: Question, stage: Stage, building: tuple[str, ...] = ()) -> Prepared:
        """`building` names the source builds that are waiting for this environment."""
        key = self._key(question)

        def attempt() -> Prepared | SetupError:
            try:
                return self._recall("locks", key) or self._work_out(key, question, stage, building)
            except SetupError as error:
                if isinstance(error, OutageError) and (old := self._recall("locks", key, offline=True)):
                    return old
                return error  # kept for this run, so that a thousand cells do not each wait for it

        prepared = self._prepared.get((key, building), attempt)
        if isinstance(prepared, SetupError):
            raise prepared
        return prepared

    def realise(self, lock: Lock, options: Options, stage: Stage) -> Prepared:
        """For a lock that was made earlier and must not change."""
        self._build_all(self._pending(lock, options), lock, options, stage, ())
        return Prepared(lock, self._wheels(lock, options))

    def catalog(self, interpreter: Interpreter, freeze: Freeze, options: Options) -> "Catalog":
        """What the planner would see of the index, for a search that changes a lock by itself."""
        from reprorun.planning.catalog import Catalog
        from reprorun.planning.target import Target

        index = self.access.index(*((freeze.indexes, freeze.find_links) if options.allow_urls else ()))
        built = partial(self._known_build, abi=interpreter.abi, options=options)
        target = Target(interpreter, self.capabilities.platform)
        return Catalog(self.access, index, target, built, self._lookups)

    def _work_out(self, key: str, question: Question, stage: Stage, building: tuple[str, ...]) -> Prepared:
        options = question.options
        if self.store and question.needs.freeze.kind != "request":  # new pins, so it is sure to be needed
            self._lookups.submit(self.store.call, "hold", lease=0, entries=[])
        while True:
            stage("planning")
            lock, pending, floats = self._draft(question)
            if not pending:
                break
            self._build_all(pending, lock, options, stage, building)
        prepared = Prepared(lock, self._wheels(lock, options))
        if not floats:
            self.home.remember("locks", key, prepared)
        return prepared

    def _draft(self, question: Question) -> tuple[Lock, list[Package], bool]:
        from reprorun.planning.planner import plan

        seen: dict[str, Build | None] = {}

        def built(source: Package) -> Build | None:
            if source.url not in seen:  # one answer throughout, though another cell may finish the build
                seen[source.url] = self._known_build(source, question.interpreter.abi, question.options)
            return seen[source.url]

        planned = plan(question, self.access, built, self._lookups)
        pending = [package for package in planned.lock.packages if package.is_source and not built(package)]
        return planned.lock, pending, planned.floats

    def _key(self, question: Question) -> str:
        options, freeze = question.options, question.needs.freeze
        relevant = Options(
            apt=options.apt,
            exact=options.exact,
            only_needed=options.only_needed,
            allow_urls=options.allow_urls,
        )
        uses_imports = options.only_needed or freeze.kind != "record"
        question = replace(question, options=relevant, imports=question.imports if uses_imports else ())
        return digest(
            _RULES, question, self.capabilities.name, self.access.settings.sources, build_time_limit()
        )

    def _recall(self, kind: str, key: str, *, offline: bool = False) -> Prepared | None:
        if self.access.refresh:
            return None
        prepared = self.home.recall(kind, key, Prepared, None if offline else _GAPS_SECONDS)
        if prepared is None:
            prepared = self.home.recall(kind, key, Prepared)
            if prepared and any(
                drift.kind in ("dropped", "moved", "substituted") for drift in prepared.lock.drift
            ):
                return None
        return prepared if prepared and all(map(_is_at_hand, prepared.wheels)) else None

    def _builds_stamp(self) -> int:
        folder = self.home.path("builds", "")
        return folder.stat().st_mtime_ns if folder.exists() else 0

    def _build_key(self, source: Package, abi: str, options: Options) -> str:
        platform = self.capabilities.platform
        where = self.capabilities.name, platform.architecture, platform.libc, sorted(options.apt)
        return digest(_RULES, source.sha256 or source.url, abi, where)

    def _known_build(self, source: Package, abi: str, options: Options) -> Build | None:
        key = self._build_key(source, abi, options)
        build = self._builds.get(key) or self.home.recall("builds", key, Build)
        if build is None or key in self._builds:
            return build
        if build.wheel:
            return build if _is_at_hand(build.wheel) else None
        more_time = build.time_limit is not None and build.time_limit < build_time_limit(source)
        return None if more_time or self._retry_builds else build

    def _pending(self, lock: Lock, options: Options) -> list[Package]:
        sources = (package for package in lock.packages if package.is_source)
        return [source for source in sources if not self._known_build(source, lock.interpreter.abi, options)]

    def _wheels(self, lock: Lock, options: Options) -> tuple[Package, ...]:
        wheels = []
        for package in lock.packages:
            build = (
                self._known_build(package, lock.interpreter.abi, options)
                if package.is_source
                else Build(package)
            )
            if build is None or build.wheel is None:
                raise SetupError(
                    f"{package.name} {package.version}: {build.failure if build else 'it is not built'}"
                )
            wheels.append(build.wheel)
        return tuple(wheels)

    def _build_all(
        self, sources: list[Package], lock: Lock, options: Options, stage: Stage, building: tuple[str, ...]
    ) -> None:
        if not sources:
            return
        from reprorun.runner.building import build

        def build_once(source: Package) -> None:
            key = self._build_key(source, lock.interpreter.abi, options)
            if source.name in building:
                raise SetupError(f"{source.name} needs itself to be built")
            work = partial(build, self, source, lock.interpreter, options, key, stage, building)
            self._builds[key] = self._building.get(key, work)
            self.home.remember("builds", key, self._builds[key])

        with ThreadPoolExecutor(4 * self.capabilities.cores, "build") as pool:
            list(pool.map(build_once, sources))


def build_time_limit(source: Package | None = None) -> float:
    """The user's own project is worth a longer wait than one of a freeze's hundreds."""
    own = source is not None and source.url.startswith("file:") and not source.uploaded
    return float(os.environ.get("REPRORUN_BUILD_TIMEOUT") or (3600 if own else 300))


def _is_at_hand(wheel: Package) -> bool:
    if not wheel.url.startswith("file:"):
        return True
    from urllib.parse import unquote

    return os.path.exists(unquote(wheel.url.removeprefix("file://")))
