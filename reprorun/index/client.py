"""Looks projects and wheels up, remembering the answers."""

import contextlib
import io
import re
import time
import zipfile
from collections.abc import Callable, Iterator
from typing import IO, TypeVar

import msgspec

from reprorun.errors import OutageError, SetupError
from reprorun.home import Home, digest
from reprorun.index import pages
from reprorun.index.http import Http, local_path, refusal
from reprorun.index.pages import File, Release
from reprorun.index.remote_zip import RemoteFile
from reprorun.index.settings import Settings
from reprorun.model.lock import Package
from reprorun.once import Once, Turns
from reprorun.retrying import patiently

T = TypeVar("T")

_MAX_METADATA = 16 << 20


class _Project(msgspec.Struct):
    fetched: float
    expires: float  # by the index's own Cache-Control
    releases: list[Release]


class Index:
    """The user's indexes, and after them any that a freeze names and --allow-urls admits."""

    def __init__(
        self,
        home: Home,
        settings: Settings,
        http: Http,
        *,
        refresh: bool = False,
        foreign_indexes: tuple[str, ...] = (),
        foreign_links: tuple[str, ...] = (),
    ) -> None:
        self._home, self.http, self._refresh = home, http, refresh
        default = self._public_index() if settings.default is None else settings.default
        self._indexes = [(url, False) for url in (*settings.extra, default) if url]
        self._indexes += [(url, True) for url in foreign_indexes if url.startswith("http")]
        self._links = [(url, False) for url in settings.find_links]
        self._links += [(url, True) for url in foreign_links if url.startswith("http")]
        self._folder = f"projects/{digest(self._indexes, self._links, settings.first_match)}"
        self._first_match = settings.first_match
        self._started = time.time()
        self._projects: dict[str, _Project] = {}
        self._turns = Turns()
        self._link_pages: Once[list[File]] = Once()
        self._outage: OutageError | None = None

    def _public_index(self) -> str:
        if url := self._home.recall("settings", "public-index", str):
            return url
        from pypi_simple import PYPI_SIMPLE_ENDPOINT  # a slow import, hence remembered

        self._home.remember("settings", "public-index", PYPI_SIMPLE_ENDPOINT)
        return PYPI_SIMPLE_ENDPOINT

    def releases(self, name: str, known_since: float | None = None) -> list[Release]:
        """A project's releases as of now. With `known_since`, any look-up made after that time will do."""
        with self._turns(name):
            project = self._projects.get(name) or self._home.recall(self._folder, name, _Project)
            if project is None or not self._will_do(project, known_since):
                project = self._fetch(name)
                self._home.remember(self._folder, name, project)
            self._projects[name] = project
            return project.releases

    def _will_do(self, project: _Project, known_since: float | None) -> bool:
        if project.fetched >= self._started:
            return True
        recent = project.expires > time.time() or (known_since is not None and project.fetched > known_since)
        return recent and not self._refresh

    def _ask(self, question: Callable[[], T]) -> T:
        """Once the index is known to be down, each further question gets one try and not five."""
        try:
            answer = question() if self._outage else patiently(question)
        except OutageError as error:
            self._outage = error
            raise
        self._outage = None
        return answer

    def _fetch(self, name: str) -> _Project:
        listed, lifetimes, now = [], [], time.time()
        for index, foreign in self._indexes:
            base, files, lifetime = self._page(f"{index.rstrip('/')}/{name}/", foreign)
            listed.append((base, foreign, files))
            lifetimes.append(lifetime)
            if files and index in self._first_match:
                break
        for url, foreign in self._links:
            listed.append((url, foreign, self._linked_files(url, foreign)))
            lifetimes.append(0)
        return _Project(now, now + min(lifetimes, default=0), pages.group(name, listed))

    def _linked_files(self, url: str, foreign: bool) -> list[File]:
        folder = local_path(url)
        if folder and folder.is_dir():
            return self._link_pages.get(
                url, lambda: [File(p.name, p.as_uri()) for p in sorted(folder.iterdir())]
            )
        return self._link_pages.get(url, lambda: self._page(url, foreign)[1])

    def _page(self, url: str, foreign: bool) -> tuple[str, list[File], int]:
        if path := local_path(url):
            path = path / "index.html" if path.is_dir() else path
            return url, pages.read_html(path.read_bytes(), url) if path.is_file() else [], 0

        def attempt() -> tuple[str, list[File], int]:
            headers = {"Accept": pages.ACCEPT}
            with self.http.get(url, foreign=foreign, headers=headers, tolerate=(403, 404, 410)) as response:
                # An index on a bucket, such as PyTorch's, answers 403 for a project that it lacks.
                if (
                    response.status_code == 403
                    and not foreign
                    and b"<Code>AccessDenied" not in response.content
                ):
                    raise refusal(url, response)
                if not response.ok:
                    return url, [], 0
                try:
                    is_json = "json" in response.headers.get("Content-Type", "")
                    content = b"".join(response.iter_content(1 << 20))
                    files = pages.read_json(content) if is_json else pages.read_html(content, response.url)
                except msgspec.DecodeError as error:
                    raise OutageError(f"{url} is not a page of a package index: {error}") from None
                # A captive portal or a login page must not pass for a project that has no files.
                if (
                    not files
                    and not is_json
                    and b"<form" in content.lower()
                    and "X-Devpi-Api-Version" not in response.headers
                ):
                    raise OutageError(f"{url} leads to a page that is not a package index; check the network")
                max_age = re.search(r"max-age=(\d+)", response.headers.get("Cache-Control", ""))
                return response.url, files, min(int(max_age[1]), 600) if max_age else 0

        return self._ask(attempt)

    def _remembered(self, kind: str, package: Package, find: Callable[[], list[str]]) -> list[str]:
        key = digest(package.filename, package.sha256 or package.url)
        with self._turns((kind, key)):
            found = self._home.recall(kind, key, list[str])
            if found is None:
                found = self._ask(find)
                self._home.remember(kind, key, found)
            return found

    def requirements(self, wheel: Package) -> list[str]:
        """Its Requires-Dist lines, read without downloading it."""

        def find() -> list[str]:
            # Asked for whether or not it is advertised: caches serve these files but drop the flag.
            if not local_path(wheel.url) and "?" not in wheel.url:
                url, absent = f"{wheel.url}.metadata", tuple(range(400, 408))
                with self.http.get(url, foreign=wheel.foreign, tolerate=absent) as response:
                    if response.ok and re.search(rb"(?mi)^Metadata-Version:", response.content[:2000]):
                        return _requirement_lines(response.content)
            with self.open_zip(wheel) as archive:
                return _requirement_lines(read_metadata(archive))

        return self._remembered("requirements", wheel, find)

    def modules(self, wheel: Package) -> list[str]:
        """The top-level names that it makes importable."""

        def find() -> list[str]:
            with self.open_zip(wheel) as archive:
                paths = (re.sub(r"^[^/]+\.data/(pure|plat)lib/", "", path) for path in archive.namelist())
                code = (path for path in paths if path.endswith((".py", ".so", ".pyc")))
                return sorted({re.split(r"[/.]", path, maxsplit=1)[0] for path in code})

        return self._remembered("modules", wheel, find)

    def size(self, file: File) -> int:
        """For an index whose pages give no sizes."""
        if file.size is None:
            path = local_path(file.url)
            file.size = (
                path.stat().st_size
                if path
                else self._ask(lambda: RemoteFile(self.http, file.url, file.foreign).size)
            )
        return file.size

    @contextlib.contextmanager
    def open_zip(self, package: Package) -> Iterator[zipfile.ZipFile]:
        path = local_path(package.url)
        try:
            source: IO[bytes] = (
                path.open("rb")
                if path and not package.foreign
                else io.BufferedReader(RemoteFile(self.http, package.url, package.foreign))
            )
            with source, zipfile.ZipFile(source) as archive:
                yield archive
        except (zipfile.BadZipFile, OSError) as error:
            raise SetupError(f"{package.filename} is not a readable wheel: {error}") from None


def read_metadata(wheel: zipfile.ZipFile) -> bytes:
    for name in wheel.namelist():
        if re.fullmatch(r"[^/]+\.dist-info/METADATA", name):
            with wheel.open(name) as file:
                return file.read(_MAX_METADATA)
    raise zipfile.BadZipFile("it has no METADATA")


def _requirement_lines(metadata: bytes) -> list[str]:
    from email.parser import HeaderParser

    headers = re.split(rb"\r?\n\r?\n", metadata, maxsplit=1)[0].decode(errors="replace")
    return [" ".join(line.split()) for line in HeaderParser().parsestr(headers).get_all("Requires-Dist", [])]
