"""One run, as its client sees it. Dask places the batches, and moves those of a lost worker."""

import contextlib
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
from distributed import KilledWorker, Queue

from reprorun.cluster import worker
from reprorun.cluster.inbox import Inbox, not_set_up
from reprorun.cluster.members import Members, patience
from reprorun.cluster.messages import Done, Kept, Letter, Order, Refused, Stage, Started
from reprorun.cluster.packing import Packer, Unpacker, group
from reprorun.cluster.shelf import Shelf
from reprorun.errors import InputError, SetupError
from reprorun.index.access import IndexAccess
from reprorun.model.cell import Options
from reprorun.model.task import Finished, Task

_LETTERS = 32  # on the scheduler; beyond them, workers wait for the client
_PAUSES = 0.01, 0.1  # between looks at the queue; a blocking read would log each timeout on the scheduler
_CHECK_SECONDS = 0.5
_MOST_LOSSES = 3
_END_SECONDS = 60
_KEEPS_DYING = "one worker after another was lost while it had this cell; see their logs, and their memory"


@dataclass
class _Flight:
    """A batch that is out."""

    packed: bytes
    options: Options
    left: dict[int, Task]
    done: list[int] = field(default_factory=list)
    future: Any = None
    worker: str | None = None
    losses: int = -1  # starts since it last finished a cell, besides the first
    stranded_since: float | None = None


class Dispatch:
    def __init__(
        self, client: Any, members: Members, order: Order, access: IndexAccess, scratch: Path
    ) -> None:
        self._client, self._members, self._order = client, members, order
        self._anchor = client.submit(int, key=order.run)
        self._shelf = Shelf(client, order.run)
        self._packer = Packer(order, self._shelf, access)
        self._inbox = Inbox(access.home, scratch, Unpacker(self._shelf, access))
        self._queue: Any = Queue(order.run, client, maxsize=_LETTERS)  # type: ignore[no-untyped-call]
        self._flights: dict[str, _Flight] = {}
        self._workers: set[str] = set()
        self._closed = False

    def run(self, tasks: Sequence[Task]) -> Iterator[Finished | Stage]:
        for together in sorted(group(tasks), key=len, reverse=True):
            try:
                self._launch(together)
            except SetupError as error:
                yield from (not_set_up(task, str(error)) for task in together)
        pause, checked = _PAUSES[0], time.monotonic()
        while any(flight.left for flight in self._flights.values()):
            failures = {}
            if time.monotonic() - checked > _CHECK_SECONDS:
                failures, checked = self._check(), time.monotonic()
            letters = self._queue.get(batch=True)  # what a failed batch sent before it failed still counts
            for letter in letters:
                yield from self._read(letter)
            for name, reason in failures.items():
                yield from self._give_up(self._flights[name], reason)
            pause = _PAUSES[0] if letters else min(1.5 * pause, _PAUSES[1])
            time.sleep(pause)

    def _launch(self, tasks: list[Task]) -> None:
        options = tasks[0].options
        if not self._members.fit_for(options):
            raise SetupError(self._members.why_none(options))
        batch = self._packer.pack(tasks)
        flight = _Flight(msgspec.msgpack.encode(batch), options, {task.number: task for task in tasks})
        self._flights[batch.name] = flight
        self._submit(flight)

    def _submit(self, flight: _Flight) -> None:
        if workers := self._members.fit_for(flight.options):
            if flight.future:
                flight.future.cancel()
            flight.future = self._client.submit(
                worker.run_batch,
                flight.packed,
                key=f"reprorun_batch-{os.urandom(16).hex()}",
                workers=workers,
                priority=len(flight.left),
            )

    def _check(self) -> dict[str, str]:
        """Offers the batches that no worker has to workers that have joined. Returns why others cannot go on."""
        joined, failures = self._members.refresh(), {}
        for name, flight in self._flights.items():
            if flight.left and (reason := self._failure(flight)):
                failures[name] = reason
            elif flight.left and joined and flight.worker not in self._members:
                self._submit(flight)
        return failures

    def _failure(self, flight: _Flight) -> str | None:
        if flight.future.status == "cancelled":
            return "the scheduler cancelled it, or was restarted; run it again"
        if flight.future.status == "error":
            error = flight.future.exception()
            return (
                _KEEPS_DYING
                if isinstance(error, KilledWorker)
                else f"the cluster could not run it: {error!r}"
            )
        if flight.losses > _MOST_LOSSES:
            return _KEEPS_DYING
        if self._members.fit_for(flight.options):
            flight.stranded_since = None
            return None
        flight.stranded_since = flight.stranded_since or time.monotonic()
        waited = time.monotonic() - flight.stranded_since
        return self._members.why_none(flight.options) if waited >= patience() else None

    def _read(self, raw: bytes) -> Iterator[Finished | Stage]:
        try:
            letter = msgspec.msgpack.decode(raw, type=Letter)
            flight = self._flights[letter.batch]
        except (msgspec.DecodeError, TypeError, KeyError) as error:
            raise SetupError(f"a worker's answer cannot be read ({error}); check its reprorun") from None
        before = len(flight.done)
        for event in letter.events:
            match event:
                case Started(address):
                    flight.worker, flight.losses = address, flight.losses + 1
                    self._workers.add(address)
                case Stage(number) if number in flight.left:
                    yield event
                case Kept(number) if number in flight.left and flight.left[number].keep:
                    self._inbox.add(letter.attempt, event)
                case Done(result) if result.number in flight.left:
                    flight.done.append(result.number)
                    flight.losses = 0
                    yield self._inbox.finish(letter.attempt, flight.left.pop(result.number), event)
                case Refused(reason, True):
                    raise InputError(reason)
                case Refused(reason):
                    yield from self._give_up(flight, reason)
        if len(flight.done) > before:
            self._shelf.mark_done(letter.batch, flight.done)

    def _give_up(self, flight: _Flight, reason: str) -> Iterator[Finished]:
        flight.future.cancel()
        tasks, flight.left = flight.left.values(), {}
        return (not_set_up(task, reason) for task in tasks)

    def close(self) -> None:
        """Waits until the run's sandboxes are gone. Without a scheduler, the workers end them on their own."""
        if self._closed or self._client.status != "running":
            return
        self._closed = True
        futures = [flight.future for flight in self._flights.values() if flight.future]
        interrupted = any(flight.left for flight in self._flights.values())
        with contextlib.suppress(OSError):
            if interrupted:
                self._client.cancel(futures)
            # A batch may have started just now, so an interrupt goes to every worker.
            workers = (
                None if interrupted else [address for address in self._workers if address in self._members]
            )
            settings = {"workers": workers, "on_error": "ignore", "callback_timeout": _END_SECONDS}
            self._client.run(worker.end_run, self._order.run, interrupted, **settings)
            self._client.cancel([*futures, self._anchor])
            self._queue.close()
