"""The runner's connection to the keeper, which writes the store from inside a sandbox."""

import itertools
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import msgspec

from reprorun.errors import SetupError
from reprorun.guest import frames
from reprorun.sandbox import Engine, Launch, Toolkit


class KeeperGoneError(SetupError):
    """Nothing more can be asked of this keeper, but a new one may do."""


class Keeper:
    def __init__(self, engine: Engine, toolkit: Toolkit) -> None:
        self._channel = engine.start(Launch(toolkit.command("reprorun.guest.keeper"), writes_store=True))
        self._numbers = itertools.count(1)
        self._sending = threading.Lock()
        self._calls: dict[int, Future[dict[str, Any] | None]] = {}
        self.alive = True
        try:
            frames.receive(self._channel.receive)
        except EOFError:
            complaint = " ".join(self._channel.close().split())[-300:]
            raise KeeperGoneError(
                f"the store could not be opened ({complaint}); run `reprorun doctor`"
            ) from None
        threading.Thread(target=self._listen, daemon=True).start()

    def number(self) -> int:
        """A fresh name for a call, an upload or a lease."""
        return next(self._numbers)

    def call(self, operation: str, **arguments: object) -> Any:
        number = self.number()
        reply = self._calls[number] = Future()
        self._send(frames.MESSAGE, number, msgspec.json.encode({"operation": operation, **arguments}))
        answer = reply.result()
        if answer is None:
            raise self._gone()
        if "error" in answer:
            full = "No space left" in answer["error"] or "quota" in answer["error"]
            cause = (
                "its disk is full; free some space or run `reprorun cache prune`" if full else answer["error"]
            )
            raise SetupError(f"the store could not be written: {cause}")
        return answer["result"]

    def upload(self, produce: Callable[[Callable[[bytes], None]], object]) -> int:
        number = self.number()
        produce(lambda chunk: self._send(frames.DATA, number, chunk))
        return number

    def close(self) -> None:
        self._channel.close()

    def _gone(self) -> KeeperGoneError:
        return KeeperGoneError("the sandbox that fills the store was stopped from outside; run again")

    def _send(self, kind: int, number: int, payload: bytes) -> None:
        with self._sending:
            try:
                if not self.alive:
                    raise BrokenPipeError
                self._channel.send(frames.pack(kind, payload, number))
            except ConnectionError:
                raise self._gone() from None

    def _listen(self) -> None:
        try:
            while True:
                _, number, payload = frames.receive(self._channel.receive)
                self._calls.pop(number).set_result(msgspec.json.decode(payload))
        except EOFError:
            self.alive = False
            for reply in list(self._calls.values()):
                reply.set_result(None)
