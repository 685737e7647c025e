"""Freezes on disk, in any form."""

import os
from dataclasses import replace
from pathlib import Path

from reprorun.errors import InputError
from reprorun.intake.reqfile import Include, no_include, read_clean_file, read_requirement_lines
from reprorun.model.report import Freeze
from reprorun.sources.folders import leads_inside
from reprorun.sources.text import read_text, shown


def load_freezes(path: str) -> tuple[Freeze, ...]:
    """Every environment in a file, an issue or standard input, labelled with the file's name."""
    if is_url(path):
        from reprorun.sources.github import fetch_issue

        text, name, include = fetch_issue(path), path.rstrip("/").rpartition("/")[2], includes_for("-")
    else:
        text, name, include = read_text(path), "stdin" if path == "-" else Path(path).name, includes_for(path)
    if freeze := read_clean_file(text, include):
        return (replace(freeze, label=name),)

    from reprorun.intake.reader import read_report

    found = read_report(text, include=include).environments
    if not found:
        raise InputError(
            f"{shown(path)} lists no packages: give the output of pip freeze or conda list,"
            " a requirements file or a lock file"
        )
    return found if len(found) > 1 else (replace(found[0], label=name),)


def is_url(source: str) -> bool:
    return source.startswith(("https://", "http://", "github.com/", "www.github.com/"))


def includes_for(source: str) -> Include:
    """Follows a file's -r lines inside its folder. Piped and fetched text has no folder."""
    if source == "-":
        return no_include
    path = Path(source)
    return _includes(path, path.parent, {path.resolve(): Freeze()})


def _includes(path: Path, root: Path, seen: dict[Path, Freeze], depth: int = 0) -> Include:
    def include(name: str) -> Freeze | None:
        target = path.parent / name
        if "://" in name or "\0" in name or depth > 20:
            return None
        if not leads_inside(target, root):
            raise InputError(f"{path} includes {name}, which is hidden or outside its folder: copy it there")
        key = target.resolve()
        if key not in seen:
            if not os.path.isfile(target):
                return None
            seen[key] = Freeze()
            lines = enumerate(read_text(target).splitlines(), 1)
            seen[key] = read_requirement_lines(lines, _includes(target, root, seen, depth + 1))
        return replace(seen[key], unread=seen[key].unread[:100])

    return include
