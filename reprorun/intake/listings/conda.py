"""conda list, its exports, explicit lists and environment files."""

import re
from dataclasses import replace

from reprorun.intake.listings.listing import (
    VERSION,
    Listing,
    Run,
    Trust,
    as_local,
    keep,
    listing_of,
    take_run,
)
from reprorun.intake.locations import guess_name
from reprorun.intake.modules import normalise
from reprorun.intake.page import Page
from reprorun.intake.reqfile import OPTION
from reprorun.intake.requirements import read_requirement
from reprorun.intake.vocabulary import conda_package
from reprorun.model.report import Entry, FreezeKind, UnreadLine

_NAME = r"[A-Za-z0-9_][\w.-]{0,99}+"
_BUILD = r"<pip>|<develop>|[\w.+]{1,80}+"
_TABLE = re.compile(
    rf"\s*(?:\[conda\] |\+ )?({_NAME})\s++(v?{VERSION}|custom)\s++({_BUILD})(?:\s+(\S++)(?:\s.*)?)?\s*"
)
_EXPORT = re.compile(rf"\s*(?:- )?(?:[\w/-]+::)?({_NAME})==?({VERSION})=({_BUILD})\s*")
_FILE = re.compile(
    rf"\s*(?:(?:- )?(?:conda: |url: )?(?:https?|file)://\S+/|(?:{_NAME}\s+(?:\S+ --> )?)?[\w/.-]+::)"
    rf"([\w.-]{{1,100}})-([^-\s]++)-([\w+.]+?)(?:\.conda|\.tar\.bz2)?(?:#[\w:]+)?(?: None)?\s*"
)
_SPEC = re.compile(
    rf"(?:[\w/.-]+::)?({_NAME})\s*(?:(?:==?|\s)\s*(\d[\w.+!]*?)(?:\.?\*)?(?:[= ]([\w.*+]+))?"
    rf"|([<>!~]=?[^ ]*.*))?"
)
_TELLING_BUILD = re.compile(
    r"<pip>|<develop>|(?:\w*_)?(?:py\w*|h[0-9a-f]{7}\w*|\w+h[0-9a-f]{7})_\d+\w*|py\d[\w.]+|conda_forge"
)
_HEADER = re.compile(
    r"packages in environment|Name\s+Version\s+Build|Version\s+Build\s+Size|conda create --name|@EXPLICIT"
)
_IN_ONE_LINE = re.compile(rf"(?<!\S)({_NAME})(?: ++|=)({VERSION})(?: ++|=)({_BUILD})(?!\S)")


def read_conda_rows(page: Page, start: int) -> Listing | None:
    line = page.lines[start]
    if len(line) > 60 and (listing := _read_one_line(page, start)):
        return listing
    fields = _fields(line)
    if fields is None or ("://" in line and not re.search(r"\.conda|\.tar\.bz2", line)):
        return None
    near = [_fields(other) for other in page.lines[start : start + 3]]
    telling = any(row and _TELLING_BUILD.fullmatch(row[2]) for row in near)
    if not (telling or line.startswith("[conda]") or _HEADER.search(" ".join(page.before(start, 3)))):
        return None
    whole = not re.match(r"\s*(?:\[conda\]|\+ )|.*::", line)
    return listing_of(page, take_run(page, start, conda_row), Trust.CONDA, "record" if whole else "partial")


def read_environment_file(page: Page, start: int) -> Listing | None:
    """The `dependencies:` list of an environment.yml."""
    if page.lines[start].partition("#")[0].strip() != "dependencies:":
        return None
    run = Run(start, start + 1)
    pip_indent: int | None = None
    indexes: list[str] = []
    for index in range(start + 1, page.block_at(start).end):
        line = page.lines[index].partition(" #")[0].rstrip()
        item = line.lstrip()
        if not item or item[0] == "#":
            continue
        if not item.startswith("- "):
            break
        indent, item = len(line) - len(item), item[2:].strip().strip("\"'")
        pip_indent = (
            indent
            if item == "pip:"
            else pip_indent
            if pip_indent is not None and indent > pip_indent
            else None
        )
        if item.startswith(("--index-url", "--extra-index-url")):
            indexes.append(item.replace("=", " ", 1).split()[-1])
        row = [] if item == "pip:" else conda_spec(item) if pip_indent is None else _pip_item(item)
        if row is None:
            run.unread.append(UnreadLine(index + 1, line.strip()[:200]))
        for entry in row or ():
            keep(run.entries, entry)
        run.end = index + 1
    if not run.entries:
        return None
    kind: FreezeKind = (
        "record" if all(entry.version or entry.url for entry in run.entries.values()) else "request"
    )
    listing = listing_of(page, run, Trust.CONDA, kind)
    return replace(listing, freeze=replace(listing.freeze, indexes=tuple(indexes)))


def conda_row(line: str) -> list[Entry] | None:
    fields = _fields(line)
    return conda_entry(*fields) if fields else None


def conda_spec(text: str) -> list[Entry] | None:
    """What `conda install` takes: `numpy`, `numpy=1.26`, `numpy>=1`, `conda-forge::numpy=1.26.4=py311_0`."""
    found = _SPEC.fullmatch(text)
    if not found:
        return None
    name, version, build, specifier = found.groups()
    if version:
        return conda_entry(name, version, "" if "*" in (build or "*") else build)
    package = conda_package(name)
    return [read_requirement(package + (specifier or "")) or Entry(package)] if package else []


def conda_entry(name: str, version: str, build: str = "", channel: str = "") -> list[Entry]:
    if name == "python":
        return [Entry(name, version)]
    if build in ("pypi_0", "<pip>", "<develop>", "dev_0") or channel in ("pypi", "<develop>"):
        entry = Entry(normalise("graphviz" if name == "python-graphviz" else name), version)
        return [as_local(entry, None) if "<develop>" in (build, channel) or build == "dev_0" else entry]
    package = conda_package(name, build, version)
    return [Entry(package, version, origin="conda", rough=True)] if package else []


def _fields(line: str) -> tuple[str, str, str, str] | None:
    if len(line) > 400:
        return None
    if found := _TABLE.fullmatch(line):
        return found[1], found[2], found[3], "pypi" if re.search(r"iB\s+pypi\b", line) else found[4] or ""
    found = _EXPORT.fullmatch(line) or (_FILE.fullmatch(line) if ":" in line else None)
    return (found[1], found[2], found[3], "") if found else None


def _pip_item(item: str) -> list[Entry] | None:
    if re.fullmatch(OPTION, item) and not item.startswith("-r"):
        return []
    entry = read_requirement(item)
    name = entry and (entry.name or guess_name(entry.url or ""))
    return [replace(entry, name=name)] if entry and name else None


def _read_one_line(page: Page, start: int) -> Listing | None:
    """A listing that lost its line breaks."""
    rows = _IN_ONE_LINE.findall(page.lines[start])
    if sum(bool(_TELLING_BUILD.fullmatch(build)) for _, _, build in rows) < 2:
        return None
    entries = {entry.name: entry for row in rows for entry in conda_entry(*row)}
    return listing_of(page, Run(start, start + 1, entries), Trust.CONDA)
