"""What a URL or path in a requirement tells: its origin, and perhaps a name, a version and a build time."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import unquote

from reprorun.intake.modules import normalise
from reprorun.model.report import Entry, Origin

_ARCHIVES = (".whl", ".tar.gz", ".zip", ".tar.bz2", ".tgz", ".tar.xz", ".egg")
_VCS = ("git+", "hg+", "svn+", "bzr+", "git://", "git@")
_CONDA_FOLDERS = ("/conda-bld/", "/feedstock_root/", "/croot/", "/tmp/build/80754af9/", "/rattler-build_")
# conda-build stamps its work folder in milliseconds, and rattler-build in seconds.
_STAMP = r"_(1[3-9]\d{8}|2[0-4]\d{8})(\d{3})?/(?:work|_h_env|_build_env)"
_UNSTAMPED = r"/tmp/tmp\w{8}(?:/|$)|/work(?:/(?:dist|src|python))?$|/T/(?:tmp|abs_)\w+/|:/(?:ci\w*|bld|b)/"


def is_location(text: str) -> bool:
    return (
        text.startswith((".", "/", "~/", *_VCS))
        or "/" in text
        or "\\" in text
        or text.lower().endswith(_ARCHIVES)
    )


def entry_at(url: str, name: str = "") -> Entry:
    """The entry for a URL or path. Its name stays empty when neither `name` nor the URL gives one."""
    address, _, fragment = url.partition("#")
    path = unquote(address.partition("?")[0]).replace("\\", "/").rstrip("/")
    fields = dict(part.partition("=")[::2] for part in fragment.split("&"))
    egg, _, egg_extras = fields.get("egg", "").partition("[")
    name = normalise(name or re.split(r"-\d|==", egg)[0] if egg else name)
    origin = _origin(url, path)
    version = None
    if origin != "vcs" and path.lower().endswith(_ARCHIVES):
        name, version = _read_file_name(path.rpartition("/")[2], name)
    stamp = re.search(_STAMP, path) if origin == "conda" else None
    return Entry(
        name,
        version,
        extras=split_extras(egg_extras.rstrip("]")),
        origin=origin,
        url=url,
        built_at=datetime.fromtimestamp(float(f"{stamp[1]}.{stamp[2] or 0}"), UTC) if stamp else None,
        hashes=(f"sha256:{fields['sha256']}",) if "sha256" in fields else (),
    )


def split_extras(text: str | None) -> tuple[str, ...]:
    return tuple(normalise(extra) for extra in (text or "").replace(",", " ").split())


def guess_name(url: str) -> str:
    """The repository's or folder's name, for a line of a freeze that gives no other."""
    path = re.split(r"\.git\b|/archive/|[#?]|@[^/]*$", url.replace("\\", "/"))[0].rstrip("/")
    last = path.rpartition("/")[2]
    return normalise(last) if re.fullmatch(r"[A-Za-z0-9][\w.-]*", last, re.ASCII) else ""


def with_unstamped_builds(entries: Sequence[Entry]) -> tuple[Entry, ...]:
    """Among conda's packages, a scratch folder with no timestamp is a conda build too."""
    if not any(entry.origin == "conda" for entry in entries):
        return tuple(entries)
    return tuple(
        replace(entry, origin="conda")
        if entry.origin == "local" and entry.url and entry.url.startswith("file:") and _is_scratch(entry.url)
        else entry
        for entry in entries
    )


def _is_scratch(url: str) -> bool:
    return bool(re.search(_UNSTAMPED, url.rstrip("/")))


def _origin(url: str, path: str) -> Origin:
    if url.startswith(_VCS):
        return "vcs"
    if url.startswith(("http://", "https://")):
        return "archive"
    if any(folder in path for folder in _CONDA_FOLDERS) or re.search(_STAMP, path):
        return "conda"
    return "archive" if path.lower().endswith(_ARCHIVES) else "local"


def _read_file_name(file_name: str, name: str) -> tuple[str, str | None]:
    if file_name.endswith((".whl", ".egg")):
        found = re.match(r"([\w.]+)-(\d[^-]*)-", file_name)
    else:
        found = re.match(
            r"([\w.-]+?)-v?(\d+(?:\.\w+)*?(?:\+[\w.]+?)?)(?:-\d+)?\.(?:tar\.\w+|zip|tgz)$", file_name
        )
    if not found:
        return name, None
    if name and normalise(found[1]) != name and not file_name.endswith(".whl"):
        return name, None
    return name or normalise(found[1]), found[2]
