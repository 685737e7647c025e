"""A project's releases, from the pages of the simple API (PEP 503, 691 and 700)."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, urljoin, urlsplit

import msgspec

from reprorun.index.settings import without_credentials
from reprorun.intake.modules import normalise

ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"
_SDIST = re.compile(r"(.+)\.(?:tar\.gz|zip|tar\.bz2|tgz|tar\.xz)")


class File(msgspec.Struct, array_like=True, gc=False):
    filename: str
    url: str
    sha256: str | None = None
    requires_python: str | None = None
    uploaded: str | None = None
    yanked: bool = False
    size: int | None = None
    foreign: bool = False

    @property
    def is_wheel(self) -> bool:
        return self.filename.endswith(".whl")


class Release(msgspec.Struct, array_like=True, gc=False):
    version: str
    uploaded: str | None  # its first file; wheels for later Pythons may follow years after
    files: list[File]  # those of use on Linux


class _ListedFile(msgspec.Struct, rename="kebab", gc=False):
    filename: str
    url: str
    hashes: dict[str, str] = {}
    requires_python: str | None = None
    upload_time: str | None = None
    yanked: bool | str | None = False
    size: int | None = None


class _Listing(msgspec.Struct):
    files: list[_ListedFile]


def read_json(content: bytes) -> list[File]:
    return [
        File(
            f.filename,
            f.url,
            f.hashes.get("sha256"),
            f.requires_python,
            f.upload_time,
            bool(f.yanked),
            f.size,
        )
        for f in msgspec.json.decode(content, type=_Listing).files
    ]


def read_html(content: bytes, base: str) -> list[File]:
    from pypi_simple import RepositoryPage

    files = []
    for link in RepositoryPage.from_html(content, base).links:
        url, _, fragment = link.url.partition("#")
        sha256 = fragment.removeprefix("sha256=") if fragment.startswith("sha256=") else None
        python, uploaded = (
            link.get_str_attrib("data-requires-python"),
            link.get_str_attrib("data-upload-time"),
        )
        files.append(File(filename_of(url), url, sha256, python, uploaded, "data-yanked" in link.attrs))
    return files


def filename_of(url: str) -> str:
    return unquote(urlsplit(url).path).rpartition("/")[2]


def version_of(name: str, filename: str) -> str | None:
    """None for a file of another project. The name is matched first: cffi-1.0.2-2.tar.gz is not version 2."""
    if filename.endswith(".whl"):
        parts = filename.split("-")
        return parts[1] if len(parts) in (5, 6) and normalise(parts[0]) == name else None
    if sdist := _SDIST.fullmatch(filename):
        stem = sdist[1]
        for dash in (at for at, character in enumerate(stem) if character == "-"):
            if normalise(stem[:dash]) == name:
                return stem[dash + 1 :]
    return None


def group(name: str, listed: Iterable[tuple[str, bool, list[File]]]) -> list[Release]:
    """Merges pages, each with its address and whether it is a stranger's. An earlier page's file wins."""
    releases: dict[str, Release] = {}
    seen: dict[str, File] = {}
    for base, foreign, files in listed:
        for file in files:
            if "/" in file.filename or (version := version_of(name, file.filename)) is None:
                continue
            release = releases.setdefault(version, Release(version, None, []))
            if file.uploaded and (release.uploaded is None or file.uploaded < release.uploaded):
                release.uploaded = file.uploaded
            platform = file.filename.rpartition("-")[2]
            if file.is_wheel and ("linux" not in platform or "musl" in platform) and platform != "any.whl":
                continue
            if first := seen.get(file.filename):  # a mirror's copy often lacks these
                first.requires_python = first.requires_python or file.requires_python
                first.yanked = first.yanked or file.yanked
                first.uploaded = first.uploaded or file.uploaded
                continue
            if not file.url.startswith("https://") or "@" in file.url:
                file.url = without_credentials(urljoin(base, file.url))
            # A remote page never points into this machine's disk.
            if file.url.startswith(("http://", "https://")) or base.startswith("file:"):
                file.foreign = foreign
                seen[file.filename] = file
                release.files.append(file)
    return list(releases.values())
