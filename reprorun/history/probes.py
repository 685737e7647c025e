"""The runs of a search that has not finished, so that it can resume."""

import contextlib
import time
import zlib
from collections import defaultdict, deque
from dataclasses import replace

import msgspec

from reprorun.errors import SetupError
from reprorun.history.runs import History
from reprorun.model.result import CellResult

# The system's libraries, and whatever a script fetches, are in no key.
_KEPT_SECONDS = 7 * 24 * 3600


class Journal:
    """`search` is a digest of what was asked, and each `setup` one of exactly what ran.

    A history that cannot be used costs the resuming, never the search.
    """

    def __init__(self, history: History, search: str) -> None:
        self._history, self._search = history, search
        self._earlier: defaultdict[str, deque[bytes]] = defaultdict(deque)
        self._write("DELETE FROM probes WHERE recorded < ?", time.time() - _KEPT_SECONDS)
        with contextlib.suppress(SetupError):
            statement = "SELECT setup, result FROM probes WHERE search = ? ORDER BY rowid"
            for setup, packed in history.query(statement, search):
                self._earlier[setup].append(packed)

    def replay(self, setup: str) -> CellResult | None:
        """Each earlier run answers once, in order, so that repeats stay separate runs."""
        earlier = self._earlier[setup]
        return msgspec.json.decode(zlib.decompress(earlier.popleft()), type=CellResult) if earlier else None

    def record(self, setup: str, result: CellResult) -> None:
        packed = zlib.compress(msgspec.json.encode(replace(result, packages={}, drift=())), 1)
        self._write("INSERT INTO probes VALUES (?, ?, ?, ?)", self._search, setup, time.time(), packed)

    def discard(self) -> None:
        self._write("DELETE FROM probes WHERE search = ?", self._search)

    def _write(self, statement: str, *parameters: object) -> None:
        with contextlib.suppress(SetupError), self._history.transaction() as connection:
            connection.execute(statement, parameters)
