"""JSON listings and TOML lock files, whole or in part."""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Any

from reprorun.intake.listings.conda import conda_entry
from reprorun.intake.listings.listing import Listing, Run, Trust, as_local, keep, listing_of
from reprorun.intake.locations import entry_at
from reprorun.intake.modules import normalise
from reprorun.intake.page import Page
from reprorun.intake.reqfile import kind_of
from reprorun.intake.requirements import NAME, read_requirement
from reprorun.intake.vocabulary import POPULAR, stated_package
from reprorun.model.report import Entry, UnreadLine

_JSON_START = re.compile(r'\n {0,4}(?=\[\s*\{\s*"|\{\s*")')
_TOML_START = re.compile(r"\n *\[(?:\[packages?\]|project|packages|tool\.poetry\.dependencies)\] *(?=\n)")
_TOML_LINE = re.compile(r"\s|[\[\]{}#]|[\w.\"-]+ *= |$")
_FILE_ROW = re.compile(r"\s*\{ ?(?:url|file|name = \"[^\"]+\.whl\").*\},?\s*$")
_MOST_DOCUMENTS = 50


def read_documents(page: Page) -> Iterator[Listing]:
    done = 0
    for count, (index, found) in enumerate(page.find(_JSON_START)):
        if index >= done and count < _MOST_DOCUMENTS:
            listing, done = _json(page, index, found.end())
            yield from [listing] if listing else []
    done = 0
    for index, _ in page.find(_TOML_START):
        if index >= done:
            listing = _toml(page, index)
            done = listing.end
            yield listing


def _json(page: Page, index: int, position: int) -> tuple[Listing | None, int]:
    try:
        document, stop = json.JSONDecoder().raw_decode(page.text, position)
    except (ValueError, RecursionError):
        return None, index
    run = Run(index, index + page.text.count("\n", position, stop) + 1)
    for entry in _json_entries(document):
        keep(run.entries, entry)
    is_dump = isinstance(document, dict) and not {"_meta", "installed", "packages"} & document.keys()
    listing = listing_of(page, run, Trust.INVENTORY, "partial" if is_dump else "record")
    python = _text(_get(document, "_meta", "requires", "python_version")) or _text(
        _get(document, "environment", "python_full_version")
    )
    python = python or _text(_get(document, "implementation", "version"))
    python = python or _text(_get(document, "python", "version") or _get(document, "python"))
    if python and re.fullmatch(r"3[\d.]+", python):
        listing = replace(listing, freeze=replace(listing.freeze, python=python))
    return (listing, run.end) if run.entries else (None, run.end)


def _json_entries(document: Any) -> Iterator[Entry]:
    if isinstance(document, dict) and "_meta" in document:
        for section in ("default", "develop"):
            yield from _named_table(document.get(section))
        return
    if isinstance(document, dict):
        listed = document.get("installed") or document.get("install") or document.get("packages")
        if not isinstance(listed, list):
            versions = {
                stated_package(key): _version(_get(value, "version") or value)
                for key, value in document.items()
                if re.fullmatch(NAME, key)
            }
            if any(name in POPULAR and version for name, version in versions.items()):
                yield from (
                    Entry(name, version)
                    for name, version in versions.items()
                    if name and version and "." in version and name != "implementation"
                )
            return
        document = listed
    pending = list(reversed(document))
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            yield from _json_item(item)
            pending += children if isinstance(children := item.get("dependencies"), list) else []


def _json_item(item: dict[str, Any]) -> list[Entry]:
    fields = item.get("metadata") or item.get("package") or item
    name = _text(_get(fields, "name")) or _text(_get(fields, "package_name"))
    version = _version(_get(fields, "version")) or _version(_get(fields, "installed_version"))
    if not name or not version or not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        return []
    if build := _text(item.get("build_string")):
        return conda_entry(name, version, build, _text(item.get("channel")) or "")
    entry = Entry(normalise(name), version)
    if path := _text(item.get("editable_project_location")):
        return [as_local(entry, path)]
    url = _text(_get(item, "direct_url", "url"))
    commit = _text(_get(item, "direct_url", "vcs_info", "commit_id"))
    return [
        replace(entry_at(f"git+{url}@{commit}" if commit else url, name), version=version) if url else entry
    ]


def _toml(page: Page, start: int) -> Listing:
    """Each package's table is parsed alone, so that a lock that was cut short is read all the same."""
    run = Run(start, start)
    tables: list[tuple[int, list[str]]] = []
    for index in range(start, page.block_at(start).end):
        line = page.lines[index]
        if not _TOML_LINE.match(line) or line.startswith("##"):
            break
        if not tables or (line.strip().startswith("[[package") and "." not in line):
            tables.append((index, []))
        if not _FILE_ROW.match(line):
            tables[-1][1].append(line)
        run.end = index + 1
    found: list[Entry] = []
    for index, lines in tables:
        head = takewhile(lambda line: not line.rstrip().endswith("["), lines)
        if document := _parsed(lines) or (_parsed(list(head)) if "[[" in lines[0] else None):
            found += _toml_entries(document)
        else:
            run.unread.append(UnreadLine(index + 1, " ".join(lines[:3])[:200]))
    for entry in found:
        keep(run.entries, entry)
    kind = kind_of(found) if "[[" in page.lines[start] else "request"
    return listing_of(page, run, Trust.INVENTORY if kind == "record" else Trust.COMMAND, kind)


def _toml_entries(document: dict[str, Any]) -> Iterator[Entry]:
    locked = document.get("package") or document.get("packages")
    if isinstance(locked, list):
        yield from (entry for table in locked if (entry := _locked(table)))
        return
    wanted = _get(document, "project", "dependencies")
    if isinstance(wanted, list):
        yield from (entry for line in wanted if (entry := read_requirement(str(line))) and entry.name)
    yield from _named_table(locked or _get(document, "tool", "poetry", "dependencies"))


def _locked(table: Any) -> Entry | None:
    """A package of uv.lock, poetry.lock, pdm.lock or pylock.toml."""
    name = _text(_get(table, "name"))
    if not name or not re.fullmatch(NAME, name):
        return None
    forks = table.get("resolution-markers")
    marker = " or ".join(f"({fork})" for fork in forks) if isinstance(forks, list) else None
    marker = (
        marker
        or _text(table.get("marker"))
        or _text(table.get("markers"))
        or _text(_get(table, "markers", "main"))
    )
    if marker and (
        re.search(r"\bextras?\b|dependency_groups", marker) or not read_requirement(f"x ; {marker}")
    ):
        marker = None
    location = _locked_location(table)
    entry = entry_at(location, name) if location else Entry(normalise(name))
    return replace(entry, version=_version(table.get("version")) or entry.version, marker=marker)


def _locked_location(table: dict[str, Any]) -> str | None:
    source = table.get("source")
    kind = _get(source, "type")
    git = (
        _text(_get(source, "git"))
        or _text(_get(table, "vcs", "url"))
        or (kind == "git" and _text(_get(source, "url")))
        or _text(table.get("git"))
    )
    if git:
        address, _, commit = git.partition("#")
        revision = (
            commit
            or _get(source, "resolved_reference")
            or _get(table, "vcs", "commit-id")
            or table.get("revision")
            or table.get("ref")
        )
        return f"git+{address.removeprefix('git+').partition('?')[0]}" + (f"@{revision}" if revision else "")
    places = [_get(source, key) for key in ("editable", "virtual", "directory", "path")]
    places += [
        _get(table, "directory", "path"),
        _get(table, "archive", "url"),
        _get(table, "archive", "path"),
        table.get("path"),
    ]
    place = next(filter(None, map(_text, [*places, None if kind == "legacy" else _get(source, "url")])), None)
    return f"./{place}" if place and "/" not in place and place != "." else place


def _named_table(table: Any) -> Iterator[Entry]:
    """Pipfile, Pipfile.lock and poetry's dependencies: a version, a range or a table for each name."""
    for name, value in table.items() if isinstance(table, dict) else ():
        wanted = _text(value) or _text(_get(value, "version")) or "*"
        location = _locked_location(value) if isinstance(value, dict) else None
        if name != "python" and re.fullmatch(NAME, name):
            entry = entry_at(location, name) if location else read_requirement(name + _as_specifier(wanted))
            marked = read_requirement(f"x ; {marker}") if (marker := _text(_get(value, "markers"))) else None
            yield replace(entry or Entry(normalise(name)), marker=marked.marker if marked else None)


def _as_specifier(wanted: str) -> str:
    found = re.fullmatch(r"([\^~]?)(\d{1,9})(?:\.(\d{1,9}))?[\w.]*", wanted)
    if not found:
        return "" if wanted == "*" else f"=={wanted}" if wanted[0].isdigit() else wanted
    if not found[1]:
        return f"=={wanted}"
    by_minor = found[3] and (found[1] == "~" or found[2] == "0")
    return f">={wanted[1:]},<" + (f"{found[2]}.{int(found[3]) + 1}" if by_minor else str(int(found[2]) + 1))


def _get(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) and value and value.isprintable() else None


def _version(value: Any) -> str | None:
    return value if isinstance(value, str) and re.fullmatch(r"\d[\w.+!~-]{0,60}", value) else None


def _parsed(lines: list[str]) -> dict[str, Any] | None:
    try:
        return tomllib.loads("\n".join(lines))
    except (tomllib.TOMLDecodeError, RecursionError):
        return None
