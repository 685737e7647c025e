"""What Dask calls on a worker."""

import asyncio
import contextlib
import os
import queue
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
from distributed import Queue, Reschedule, get_client, get_worker

from reprorun.cluster.messages import CHUNK, Batch, Done, Event, Kept, Letter, Offer, Refused, Stage, Started
from reprorun.cluster.session import Session, Sessions
from reprorun.cluster.shelf import Shelf
from reprorun.errors import CancelledError, InputError, ReprorunError, SetupError
from reprorun.home import Home
from reprorun.model.result import Progress
from reprorun.model.task import Finished, Task
from reprorun.sandbox import open_engine

_POLL_SECONDS = 0.1
_FULL_QUEUE_SECONDS = 2

_sessions = Sessions()
_connecting = threading.Lock()


async def offer(engine: str, gpus: bool) -> bytes:
    """A coroutine, as Dask would run a plain function in the loop that sends the worker's heartbeat."""
    return msgspec.msgpack.encode(await asyncio.to_thread(_offer, engine, gpus))


def _offer(name: str, gpus: bool) -> Offer:
    try:
        with contextlib.closing(open_engine(name, Home.locate())) as engine:
            try:
                if gpus:
                    engine.gpus.devices()
            except SetupError as error:
                return Offer(version("reprorun"), engine.capabilities, gpu_problem=str(error))
            return Offer(version("reprorun"), engine.capabilities)
    except ReprorunError as error:
        return Offer(version("reprorun"), problem=str(error))


async def end_run(run: str, interrupted: bool) -> None:
    await asyncio.to_thread(_sessions.end, run, interrupted=interrupted)


def run_batch(packed: bytes) -> None:
    """Dask runs this again elsewhere when a worker is lost, and it then skips the cells that are done."""
    attempt = _Attempt(msgspec.msgpack.decode(packed, type=Batch))
    try:
        attempt.run()
    except Exception as error:
        if isinstance(error, CancelledError) or not attempt.is_wanted():
            raise Reschedule from None
        if not isinstance(error, ReprorunError):
            raise
        attempt.send([Refused(str(error), isinstance(error, InputError))])
    finally:
        attempt.close()


class _Attempt:
    def __init__(self, batch: Batch) -> None:
        self._batch, self._name = batch, os.urandom(8).hex()
        self._worker: Any = get_worker()
        self._key = self._worker.get_current_task()
        with _connecting:
            client = get_client()
        self._shelf = Shelf(client, batch.order.run)
        self._queue: Any = Queue(batch.order.run, client)  # type: ignore[no-untyped-call]
        self._news: queue.SimpleQueue[Progress | Finished | BaseException] = queue.SimpleQueue()

    def is_wanted(self) -> bool:
        """Dask cannot stop a task's thread. It only marks the task, also when its client has vanished."""
        task = self._worker.state.tasks.get(self._key)
        return bool(task) and task.state == "executing" and self._worker.status.name in ("running", "paused")

    def run(self) -> None:
        batch, worker = self._batch, self._worker
        done = self._shelf.done(batch.name)
        if all(parcel.number in done for parcel in batch.parcels):
            return

        def start() -> Session:
            return Session(
                batch.order, self._shelf, worker.state.nthreads, worker.memory_manager.memory_limit
            )

        self.send([Started(worker.address)])
        with (
            _sessions.join(batch.order.run, start, self.is_wanted) as session,
            tempfile.TemporaryDirectory(
                prefix="kept-", dir=session.home.cache, ignore_cleanup_errors=True
            ) as keep,
        ):
            tasks = [task for task in session.unpacker.unpack(batch, Path(keep)) if task.number not in done]
            threading.Thread(target=self._work, args=(session, tasks), daemon=True).start()
            self._report(session, len(tasks))

    def _work(self, session: Session, tasks: list[Task]) -> None:
        try:
            for finished in session.runner.run(tasks, self._news.put, session.slots):
                self._news.put(finished)
                if not self.is_wanted():
                    break
        except BaseException as error:
            self._news.put(error)

    def _report(self, session: Session, left: int) -> None:
        while left:
            news = []
            with contextlib.suppress(queue.Empty):
                news.append(self._news.get(timeout=_POLL_SECONDS))
                while True:
                    news.append(self._news.get_nowait())
            if session.ended or not self.is_wanted():  # how its sandboxes ended is no verdict
                raise CancelledError
            stages = {step.number: step.stage for step in news if isinstance(step, Progress)}
            events: list[Event] = [
                Stage(*item) for item in stages.items() if item[1] not in ("waiting", "done")
            ]
            for each in news:
                if isinstance(each, BaseException):
                    self.send(events)
                    raise each
                if isinstance(each, Finished):
                    self._send_kept(each.task)
                    lock, cargo = session.unpacker.for_client(self._batch, each.lock)
                    events.append(Done(each.result, lock, cargo, _build_logs(each, session.home)))
                    left -= 1
            self.send(events)

    def _send_kept(self, task: Task) -> None:
        events: list[Event] = []
        size = 0
        for piece in _pieces(task):
            events.append(piece)
            size += len(piece.data)
            if size >= CHUNK:
                self.send(events)
                events, size = [], 0
        self.send(events)

    def send(self, events: list[Event]) -> None:
        letter = msgspec.msgpack.encode(Letter(self._batch.name, self._name, events))
        while events:
            if not self.is_wanted():
                raise CancelledError
            with contextlib.suppress(TimeoutError):
                self._queue.put(letter, timeout=_FULL_QUEUE_SECONDS)
                return

    def close(self) -> None:
        self._queue.close()


def _pieces(task: Task) -> Iterator[Kept]:
    if not task.keep:
        return
    for path in filter(Path.is_file, sorted(Path(task.keep).rglob("*"))):
        name = str(path.relative_to(task.keep))
        with path.open("rb") as file:
            yield Kept(task.number, name, file.read(CHUNK))
            while data := file.read(CHUNK):
                yield Kept(task.number, name, data)
    shutil.rmtree(task.keep, ignore_errors=True)


def _build_logs(finished: Finished, home: Home) -> dict[str, str]:
    reasons = [finished.result.reason or "", *(drift.reason for drift in finished.result.drift)]
    names = re.findall(r"`reprorun cache log ([\w.-]+)`", " ".join(reasons))
    paths = {name: home.path("logs", f"{name}.log") for name in names}
    return {name: path.read_text() for name, path in paths.items() if path.exists()}
