"""Reads parts of a remote wheel through range requests."""

import io
import tempfile
from typing import TYPE_CHECKING

from reprorun.errors import OutageError
from reprorun.index.http import Http

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_BLOCK = 256 << 10


class RemoteFile(io.RawIOBase):
    """Fetched parts go into a sparse file. A server that ignores ranges fills it in one go."""

    def __init__(self, http: Http, url: str, foreign: bool) -> None:
        self._http, self._url, self._foreign = http, url, foreign
        self._copy = tempfile.TemporaryFile()  # noqa: SIM115 - closed with this object
        self._fetched: list[range] = []
        self._position = 0
        self.size = 0
        # A zip's table of contents is at its end. Some CDNs refuse a range that is counted from there.
        if not self._fetch(f"-{_BLOCK}", tolerate=(400, 405, 416, 501)):
            self._fetch("0-0")

    def _fetch(self, span: str, tolerate: tuple[int, ...] = ()) -> bool:
        headers = {"Range": f"bytes={span}", "Accept-Encoding": "identity"}
        with self._http.get(self._url, foreign=self._foreign, headers=headers, tolerate=tolerate) as response:
            if not response.ok:
                return False
            served, _, total = response.headers.get("Content-Range", "bytes 0-/").split()[-1].partition("/")
            start = self._copy.seek(int(served.partition("-")[0]))
            for chunk in response.iter_content(1 << 20):
                self._copy.write(chunk)
            self._fetched.append(range(start, self._copy.tell()))
            self.size = int(total) if total.isdigit() else self._copy.tell()
            return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        if self._position >= self.size:
            return 0
        if not any(self._position in part for part in self._fetched):
            self._fetch(f"{self._position}-{min(self.size, self._position + max(len(view), _BLOCK)) - 1}")
        end = max((part.stop for part in self._fetched if self._position in part), default=None)
        if end is None:
            raise OutageError(f"{self._url} sent another part of the file than was asked for")
        self._copy.seek(self._position)
        count = self._copy.readinto(view[: end - self._position])
        self._position += count
        return count

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self.size)[whence])
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._copy.close()
        super().close()
