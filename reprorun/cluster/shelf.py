"""What a run leaves on the scheduler for its workers: its files, and which cells are done.

It is kept as the metadata of a task that only the client holds, so it goes when the client does. Scattered data
would be lost with the worker that had it.
"""

import hashlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reprorun.cluster.messages import CHUNK, Blob
from reprorun.errors import SetupError
from reprorun.once import Once

if TYPE_CHECKING:
    from distributed import Client


class Shelf:
    def __init__(self, client: "Client", run: str) -> None:
        self._client: Any = client
        self._run = run
        self._blobs: dict[str, Blob] = {}
        self._files: Once[Blob] = Once()

    def put(self, file: io.BufferedIOBase) -> Blob:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        if sha256 not in self._blobs:
            file.seek(0)
            count = 0
            while chunk := file.read(CHUNK):
                self._client.set_metadata([self._run, sha256, str(count)], chunk)
                count += 1
            self._blobs[sha256] = Blob(sha256, count)
        return self._blobs[sha256]

    def put_file(self, path: Path) -> Blob:
        def send() -> Blob:
            try:
                file = path.open("rb")
            except OSError as error:
                raise SetupError(f"{path} cannot be read: {error.strerror}") from None
            with file:
                return self.put(file)

        return self._files.get(path, send)

    def get(self, blob: Blob) -> Iterator[bytes]:
        for number in range(blob.chunks):
            yield self._client.get_metadata([self._run, blob.sha256, str(number)])

    def mark_done(self, batch: str, numbers: list[int]) -> None:
        self._client.set_metadata([self._run, "done", batch], numbers)

    def done(self, batch: str) -> set[int]:
        return set(self._client.get_metadata([self._run, "done", batch], []))
