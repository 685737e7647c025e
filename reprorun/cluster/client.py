"""The executor that sends cells to a Dask cluster. This machine needs no engine."""

import contextlib
import logging
import os
import re
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from distributed import Client

from reprorun.cluster.dispatch import Dispatch
from reprorun.cluster.inbox import not_set_up
from reprorun.cluster.members import OPEN_TO_CELLS, Members, is_closed_to_cells
from reprorun.cluster.messages import Order, Stage
from reprorun.errors import InputError, OutageError, ReprorunError, SetupError
from reprorun.home import Home
from reprorun.index.access import IndexAccess
from reprorun.model.result import CellResult, Progress
from reprorun.model.task import Finished, Task
from reprorun.planning.interpreters import Interpreters
from reprorun.runner import Watcher
from reprorun.sandbox import ENGINES

_CONNECT_SECONDS = 10
_FORMS = "write it like tls://host:8786, or name a scheduler file"


class Cluster:
    """`jobs` counts for each worker. With `gpus`, a cluster that has no GPU is refused."""

    def __init__(
        self,
        home: Home,
        address: str,
        engine: str = "auto",
        jobs: int | None = None,
        *,
        refresh: bool = False,
        retry_builds: bool = False,
        gpus: bool = False,
        tell: Callable[[str], None] = lambda _: None,
    ) -> None:
        if engine not in ("auto", *ENGINES):
            raise InputError(f"there is no engine {engine!r}; choose auto, docker or bwrap")
        self._home, self._address, self._jobs = home, address, jobs
        self._afresh = refresh, retry_builds
        self._access = IndexAccess(home, refresh=refresh)
        with contextlib.ExitStack() as cleanup:
            cleanup.enter_context(_dask_silenced())
            self._client = _connect(address)
            cleanup.callback(self._disconnect)
            with self._reaching():
                self._members = Members(self._client, engine, gpus, tell)
            self._cleanup = cleanup.pop_all()
        self.interpreters = Interpreters(home, self._members.typical.platform, refresh=refresh)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def engine_name(self) -> str:
        return self._members.typical.name

    def run(self, tasks: Sequence[Task], watch: Watcher | None = None) -> Iterator[Finished]:
        left = {task.number: task for task in tasks}

        def show(task: Task, stage: str, result: CellResult | None = None) -> None:
            if watch:
                watch(Progress(task.number, len(tasks), task.label, stage, result))

        for task in tasks:
            show(task, "waiting")
        with contextlib.closing(self._follow(tasks, left)) as news:  # type: ignore[type-var]
            for each in news:
                if isinstance(each, Stage):
                    show(left[each.number], each.name)
                else:
                    del left[each.task.number]
                    yield each
                    show(each.task, "done", each.result)

    def _follow(self, tasks: Sequence[Task], left: dict[int, Task]) -> Iterator[Finished | Stage]:
        if not tasks:
            return
        order = self._order(tasks)
        with tempfile.TemporaryDirectory(prefix="kept-", dir=self._home.cache) as scratch:
            try:
                with self._reaching():
                    self._check(order)
                    dispatch = Dispatch(self._client, self._members, order, self._access, Path(scratch))
                    self._cleanup.callback(dispatch.close)
                    with contextlib.closing(dispatch):
                        yield from dispatch.run(tasks)
            except SetupError as error:
                yield from [not_set_up(task, str(error)) for task in left.values()]

    def _order(self, tasks: Sequence[Task]) -> Order:
        pythons = {}
        with contextlib.suppress(SetupError):  # each worker then tries for itself
            for request in {task.cell.python for task in tasks if not task.lock}:
                with contextlib.suppress(InputError):
                    pythons[request] = str(self.interpreters.find(request))
        kinds = frozenset(task.options for task in tasks)
        run = f"reprorun-{os.urandom(16).hex()}"
        return Order(run, self.engine_name, self._jobs, *self._afresh, len(tasks), kinds, pythons)

    def _check(self, order: Order) -> None:
        if any(options.network for options in order.kinds):
            # It may listen elsewhere than where we reach it, through a tunnel say.
            listening = self._client.scheduler_info()["address"]
            if not is_closed_to_cells(listening):
                raise InputError(OPEN_TO_CELLS.format(f"the scheduler at {listening}"))
        self._members.refresh()
        if any(options.gpus for options in order.kinds):
            self._members.look_for_gpus()

    @contextlib.contextmanager
    def _reaching(self) -> Iterator[None]:
        """A client that has lost its scheduler raises errors of many kinds."""
        try:
            yield
        except ReprorunError:
            raise
        except Exception as error:
            if not isinstance(error, OSError) and self._client.status == "running":
                raise
            raise OutageError(
                f"the cluster at {self._address} stopped answering; check it and run again"
            ) from None

    def _disconnect(self) -> None:
        with contextlib.suppress(OSError):
            self._client.close(timeout=_CONNECT_SECONDS)

    def close(self) -> None:
        self._access.cancelled.set()
        self._cleanup.close()


class _Client(Client):
    def start(self, **settings: Any) -> None:
        """One that failed to connect would be closed by the garbage collector, which can deadlock."""
        try:
            super().start(**settings)  # type: ignore[no-untyped-call]
        except Exception:
            self.close()  # type: ignore[no-untyped-call]
            raise


def _connect(address: str) -> Any:
    is_file = "://" not in address and os.path.isfile(address)
    # Dask would start a cluster of its own for an empty address, and take a missing file's name for a host's.
    if not is_file and not address.rpartition(":")[2].rstrip("/").isdecimal():
        raise InputError(f"--cluster {address!r} is not a scheduler's address; {_FORMS}")
    where = {"scheduler_file" if is_file else "address": address}
    try:
        with warnings.catch_warnings(action="ignore"):  # about numpy's version and the like
            return _Client(**where, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (ValueError, KeyError) as error:
        raise InputError(f"--cluster {address!r} cannot be used ({error}); {_FORMS}") from None
    except (OSError, RuntimeError, TypeError) as error:
        cause = re.sub(r"in <.*?>: ", "", " ".join((str(error.__cause__ or "") or str(error)).split()))[-200:]
        raise SetupError(
            f"no scheduler answers at {address} ({cause}); check the address, and the TLS files in Dask's settings"
        ) from None


@contextlib.contextmanager
def _dask_silenced() -> Iterator[None]:
    """It logs tracebacks for the failures that are reported here in one line."""
    loggers = [logging.getLogger(name) for name in ("distributed", "distributed.client", "tornado")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
