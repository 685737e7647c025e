"""Work that several cells want at the same time, and only one should do."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Turns:
    """A lock for each key."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.Lock] = {}

    def __call__(self, key: Hashable) -> threading.Lock:
        return self._locks.setdefault(key, threading.Lock())


class Once(Generic[T]):
    """Computes each key's value once, while other threads wait for it. A failure is not kept."""

    def __init__(self) -> None:
        self._turns = Turns()
        self._values: dict[Hashable, T] = {}

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._turns(key):
            if key not in self._values:
                self._values[key] = compute()
            return self._values[key]
