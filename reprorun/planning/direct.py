"""Packages that come from a path or a URL instead of the index."""

import hashlib
import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from reprorun.errors import InputError, OutageError, SetupError
from reprorun.index import checkouts
from reprorun.index.http import local_path
from reprorun.index.pages import filename_of
from reprorun.index.settings import without_credentials
from reprorun.intake.modules import normalise
from reprorun.model.lock import Package
from reprorun.model.report import Entry
from reprorun.planning.catalog import Catalog

UNKNOWN_VERSION = "unknown"


class UnusableError(SetupError):
    pass


def is_remote(entry: Entry) -> bool:
    return bool(re.match(r"(git\+)?(https?|git)://", entry.url or ""))


def locate(catalog: Catalog, entry: Entry, *, foreign: bool) -> Package:
    """A source package gets its true name and version once it is built."""
    try:
        package = _fetch(catalog, entry, foreign)
    except OutageError:
        raise
    except SetupError as error:
        raise UnusableError(str(error)) from None
    if not package.is_source:
        name, version, *_, python, abi, platform = package.filename.removesuffix(".whl").split("-")
        if catalog.target.rank(f"{python}-{abi}-{platform}") is None:
            raise UnusableError(f"{package.filename} is not for Python {catalog.target.interpreter} on Linux")
        return replace(package, name=normalise(name), version=version)
    build = catalog.built(package)
    if build and not build.wheel:
        raise UnusableError(f"{package.name}: {build.failure}")
    return (
        replace(package, name=build.wheel.name, version=build.wheel.version)
        if build and build.wheel
        else package
    )


def _fetch(catalog: Catalog, entry: Entry, foreign: bool) -> Package:
    url = entry.url or ""
    path = None if is_remote(entry) or entry.origin == "vcs" else (local_path(url) or Path(url).expanduser())
    version = entry.version or UNKNOWN_VERSION
    if entry.origin == "vcs" or (path and path.is_dir()):
        snapshot = catalog.access.snapshot(path or url, foreign=foreign)
        name = entry.name or checkouts.project_name(path or url)
        package = Package(name, snapshot.version or version, "source.tar", snapshot.archive.as_uri())
        return replace(package, sha256=snapshot.sha256, revision=snapshot.revision, origin=snapshot.origin)
    if path and not path.is_file():
        raise InputError(f"{url} does not exist")
    filename = path.name if path else filename_of(url)
    if filename.endswith(".whl") and filename.count("-") not in (4, 5):
        raise UnusableError(f"{filename} is not a wheel's name")
    promised = re.search(r"[#&]sha256=([0-9a-f]{64})", url)
    address = path.absolute().as_uri() if path else url.partition("#")[0]
    package = Package(
        entry.name or filename, version, filename, address, promised and promised[1], foreign=foreign
    )
    # Known by content from here on, since what a URL holds can change.
    copy = catalog.access.fetch(package)
    with copy.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    copy = _kept(copy, catalog.access.home.path("archives", sha256[:20])) if path else copy
    origin = None if path else without_credentials(address)
    return replace(package, url=copy.absolute().as_uri(), sha256=sha256, foreign=False, origin=origin)


def _kept(file: Path, folder: Path) -> Path:
    """The next build overwrites dist/x.whl, and `shell` and `export` still need the one that ran."""
    if not (folder / file.name).exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            Path(shutil.copyfile(file, Path(scratch, file.name))).rename(folder / file.name)
    return folder / file.name


def describe_revision(package: Package) -> str:
    commit, _, dirty = (package.revision or "").partition("+")
    state = "with uncommitted changes" if dirty else "with a clean tree"
    return f"{package.name} {package.version} was built from commit {commit[:12]}, {state}."
