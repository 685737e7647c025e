"""A worker's runner. All the batches of a run share one, and with it the worker's memory.

Runs take turns on a worker, since a second runner would hand out the same memory again.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator

from reprorun.cluster.messages import Order
from reprorun.cluster.packing import Unpacker
from reprorun.cluster.shelf import Shelf
from reprorun.errors import CancelledError
from reprorun.home import Home
from reprorun.model.lock import Interpreter, Platform
from reprorun.planning.interpreters import Interpreters
from reprorun.runner import Runner

# The run's next batch is usually on its way.
_LINGER_SECONDS = 10
_POLL_SECONDS = 0.1


class _AgreedInterpreters(Interpreters):
    def __init__(self, home: Home, platform: Platform, releases: dict[str, str]) -> None:
        super().__init__(home, platform)
        self._agreed = releases

    def find(self, text: str) -> Interpreter:
        return super().find(self._agreed.get(text, text))


class Session:
    def __init__(self, order: Order, shelf: Shelf, threads: int, memory: int | None) -> None:
        self.run, self.home = order.run, Home.locate()
        runner = Runner(
            self.home, order.engine, order.jobs, refresh=order.refresh, retry_builds=order.retry_builds
        )
        runner.keep_within(threads, memory)
        runner.interpreters = _AgreedInterpreters(self.home, runner.capabilities.platform, order.pythons)
        self.runner, self.slots = runner, runner.slots_for(order.cells, order.kinds)
        self.unpacker = Unpacker(shelf, runner.access)
        self.batches = 0
        self.ended = False


class Sessions:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._current: Session | None = None

    @contextlib.contextmanager
    def join(self, run: str, start: Callable[[], Session], wanted: Callable[[], bool]) -> Iterator[Session]:
        with self._changed:
            while self._current and self._current.run != run and self._current.batches:
                if not wanted():
                    raise CancelledError
                self._changed.wait(_POLL_SECONDS)
            if self._current and self._current.run != run:
                self.end(self._current.run)
            session = self._current = self._current or start()
            session.batches += 1
        try:
            yield session
        except BaseException:
            self._leave(session, interrupted=True)
            raise
        self._leave(session, interrupted=False)

    def _leave(self, session: Session, *, interrupted: bool) -> None:
        with self._changed:
            session.batches -= 1
            if interrupted:
                self._end_if_idle(session, interrupted=True)
            elif not session.batches:
                timer = threading.Timer(_LINGER_SECONDS, self._end_if_idle, (session,))
                timer.daemon = True
                timer.start()
            self._changed.notify_all()

    def _end_if_idle(self, session: Session, *, interrupted: bool = False) -> None:
        with self._changed:
            if session is self._current and not session.batches:
                self.end(session.run, interrupted=interrupted)

    def end(self, run: str, *, interrupted: bool = False) -> None:
        """Returns when the run's sandboxes are gone."""
        with self._changed:
            session = self._current
            if session and session.run == run:
                self._current, session.ended = None, True
                session.runner.__exit__(CancelledError if interrupted else None)
                self._changed.notify_all()
