"""Each kind of source, opened: a script, a folder, or the text of a report."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from reprorun.errors import InputError
from reprorun.intake.choice import entry_points, pick, summary
from reprorun.intake.imports import command_for
from reprorun.intake.reqfile import read_clean_file
from reprorun.model.report import Freeze, Report
from reprorun.sources.folders import leads_inside, read_folder
from reprorun.sources.freezes import includes_for, is_url, load_freezes
from reprorun.sources.saved import MANIFEST, file_bytes, read_manifest
from reprorun.sources.text import as_utf8, read_bytes, read_text


@dataclass(frozen=True)
class Opened:
    name: str
    report: Report
    folder: Path | None = None  # where a freeze may lie beside the script
    whole_folder: bool = False
    url: str | None = None


def open_source(source: str, script: str | None) -> Opened:
    if is_url(source):
        from reprorun.sources.github import fetch_issue, parse_issue_url

        issue = parse_issue_url(source)
        return Opened(issue.name, _read(fetch_issue(source), "-", script), url=issue.page)
    if source == "-":
        return Opened("stdin", _read(read_text(source), source, script))
    path = Path(source)
    if os.path.isdir(source):
        return _open_folder(path, script)
    if path.suffix.lower() in (".py", ".pyw"):
        report = _with_script(_with_files(Report(), {path.name: read_bytes(path)}), script, only=path.name)
        return Opened(path.name, report, path.parent)
    return Opened(path.name, _read(read_text(path), source, script))


def freezes_beside(opened: Opened) -> tuple[tuple[Freeze, ...], str]:
    """The environments in the files beside the script, and those files' names."""
    folder = opened.folder
    if folder is None:
        return (), ""

    def present(name: str) -> bool:
        path = folder / name
        return os.path.isfile(path) and (not opened.whole_folder or leads_inside(path, folder))

    for name in ("freeze.txt", "requirements.txt"):
        if present(name):
            return load_freezes(str(folder / name)), name
    if opened.whole_folder:
        roles: tuple[Literal["good", "bad"], ...] = ("bad", "good")
        if all(present(f"{role}.txt") for role in roles):
            pair = [replace(load_freezes(str(folder / f"{role}.txt"))[0], role=role) for role in roles]
            return tuple(pair), "bad.txt and good.txt"
        for name in ("pylock.toml", "uv.lock", "poetry.lock", "Pipfile.lock", "environment.yml"):
            if present(name):
                return load_freezes(str(folder / name)), name
    return (), ""


def python_sources(files: dict[str, bytes]) -> dict[str, str]:
    return {
        name: data.decode("utf-8-sig", "replace")
        for name, data in files.items()
        if name.lower().endswith((".py", ".pyw"))
    }


def _read(text: str, source: str, script: str | None) -> Report:
    include = includes_for(source)
    freeze = None if script else read_clean_file(text, include)
    if freeze and any(
        entry.version or entry.specifier or source.endswith((".txt", ".in")) for entry in freeze.entries
    ):
        label = None if source == "-" else Path(source).name
        return Report(freeze.python, environments=(replace(freeze, label=label),))

    from reprorun.intake.reader import read_report

    return read_report(text, script=script, include=include)


def _open_folder(folder: Path, script: str | None) -> Opened:
    name = Path(os.path.abspath(folder)).name
    files = read_folder(folder)
    if MANIFEST in files:
        report = read_manifest(folder, files)
        del files[MANIFEST]
        report = _with_files(report, files)
        return Opened(
            name, report if report.command and not script else _with_script(report, script), folder, True
        )
    written = [file for file in files if file.endswith(".ipynb")] or [
        file for file in files if file.endswith(".md")
    ]
    if len(written) == 1 and not python_sources(files):
        path = folder / written[0]
        report = _read(read_text(path), str(path), script)
        return Opened(name, _with_files(report, files | file_bytes(report)), folder, True)
    return Opened(name, _with_script(_with_files(Report(), files), script), folder, True)


def _with_files(report: Report, files: dict[str, bytes]) -> Report:
    texts = {name: text for name, data in files.items() if (text := as_utf8(data)) is not None}
    return replace(report, files=texts, binaries={name: files[name] for name in files if name not in texts})


def _with_script(report: Report, script: str | None, only: str | None = None) -> Report:
    sources = python_sources(file_bytes(report))
    names = sorted(sources, key=lambda name: (name.count("/"), name))
    likely = [names[pick(names, script)]] if script else [only] if only else entry_points(sources)
    report = replace(report, candidates=tuple(summary(name, sources[name]) for name in names))
    if len(likely) != 1:
        return replace(report, command=())
    if report.binaries.get(likely[0], b"").startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(f"{likely[0]} is UTF-16, which Python cannot run: save it as UTF-8")
    notes = (f"The script is {likely[0]}; --script picks another.",) if len(names) > 1 and not script else ()
    return replace(report, command=command_for(likely[0], sources[likely[0]]), notes=notes)
