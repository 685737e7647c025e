"""A source as a Report to show, or as a Repro to run."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from reprorun.errors import InputError
from reprorun.intake.header import read_header
from reprorun.intake.imports import third_party_imports
from reprorun.model.report import Entry, Freeze, Import, Report, Repro
from reprorun.sources.folders import add_files, read_extra_files
from reprorun.sources.origins import Opened, freezes_beside, open_source, python_sources
from reprorun.sources.saved import file_bytes
from reprorun.sources.text import shown


def load_report(source: str, *, script: str | None = None) -> Report:
    """All that the source says, whether or not it has a script."""
    opened = open_source(source, script)
    environments, _ = _dependencies(opened, _header(opened.report))
    report = replace(opened.report, environments=environments, python=_python(opened.report, environments))
    return (
        report
        if report.command
        else replace(report, notes=(*report.notes, _no_script("The report", report) + "."))
    )


def load_repro(
    source: str,
    *,
    script: str | None = None,
    files: Sequence[Path] = (),
    environments: Sequence[Freeze] = (),
) -> Repro:
    """The source's script, ready to run. `environments` take the place of the source's own."""
    opened = open_source(source, script)
    report = opened.report
    if not report.command:
        raise InputError(_no_script(shown(source), report))
    contents = file_bytes(report)
    add_files(contents, read_extra_files(files))
    siblings = _siblings(opened, contents)
    imports = _imports(opened, contents, siblings)
    header = _header(report)
    chosen, origin = (tuple(environments), "--freeze") if environments else _dependencies(opened, header)
    if not chosen:
        needed = dict.fromkeys(found.package for found in imports if not found.optional)
        chosen, origin = (Freeze(tuple(map(Entry, needed)), kind="request"),), "the script's imports"
    return Repro(
        name=opened.name,
        files=contents,
        command=report.command,
        imports=imports,
        environments=chosen,
        dependencies_from=origin,
        python=_python(report, chosen),
        requires_python=header[1] if header else None,
        system=report.system,
        machine=report.machine,
        symptoms=report.symptoms,
        siblings=siblings,
        pasted=report.pasted,
        url=opened.url,
        notes=(*report.notes, *_notes(report, chosen)),
    )


def _header(report: Report) -> tuple[Freeze, str | None] | None:
    sources = python_sources(file_bytes(report))
    name = next((word for word in report.command if word in sources), None)
    return read_header(name, sources[name]) if name else None


def _dependencies(opened: Opened, header: tuple[Freeze, str | None] | None) -> tuple[tuple[Freeze, ...], str]:
    own = opened.report.environments
    if header:
        return (header[0],), "the script's PEP 723 header"
    if own and opened.whole_folder:
        return own, "the folder's saved report"
    beside, names = freezes_beside(opened)
    return (beside, f"{names} beside the script") if beside else (own, "the report")


def _python(report: Report, environments: Sequence[Freeze]) -> str | None:
    return report.python or next((freeze.python for freeze in environments if freeze.python), None)


def _no_script(source: str, report: Report) -> str:
    instead = "a script given beside --freeze report.txt always works"
    if not report.candidates:
        attached = f" (it links to {', '.join(report.attachments[:5])})" if report.attachments else ""
        return f"{source} has no script{attached}: {instead}"
    listed = "; ".join(f"{number}. {line}" for number, line in enumerate(report.candidates[:20], 1))
    return f"{source} has no clear script to run: pick one with --script ({listed}); {instead}"


def _siblings(opened: Opened, copied: dict[str, bytes]) -> tuple[str, ...]:
    if opened.folder is None:
        return ()
    present = {name.partition("/")[0] for name in copied}
    try:
        return tuple(sorted(set(os.listdir(opened.folder)) - present - {"__pycache__"}))
    except OSError:
        return ()


def _imports(opened: Opened, files: dict[str, bytes], siblings: tuple[str, ...]) -> tuple[Import, ...]:
    sources = python_sources(files)
    command = opened.report.command
    # Python looks beside the script, pytest beside each test, and projects often add src/ to the path.
    roots = {"", "src/", *(word[: word.rfind("/") + 1] for word in command if word in sources)}
    modules = [name for name in files if name.endswith((".py", ".pyx", ".so"))]
    packages = {name.removesuffix("__init__.py") for name in modules if name.endswith("/__init__.py")}
    roots |= {name[: name.rfind("/") + 1] for name in modules} - packages
    local = {
        name.removeprefix(root).partition("/")[0].partition(".")[0]
        for name in modules
        for root in roots.intersection(name[: place + 1] for place in _slashes(name))
    }
    runner = [f"import {command[2]}"] if command[1:2] == ("-m",) and command[2:] else []
    found = third_party_imports([*sources.values(), *runner], local)
    return tuple(item for item in found if not _is_sibling(item.module.partition(".")[0], opened, siblings))


def _slashes(name: str) -> list[int]:
    return [-1, *(place for place, character in enumerate(name) if character == "/")]


def _is_sibling(module: str, opened: Opened, siblings: tuple[str, ...]) -> bool:
    if f"{module}.py" in siblings:
        return True
    if opened.folder is None or module not in siblings:
        return False
    names = {path.name for path in (opened.folder / module).glob("*.*")}
    is_checkout = "__init__.py" not in names and bool(names & {"setup.py", "pyproject.toml", "pyvenv.cfg"})
    return not is_checkout and any(name.endswith(".py") for name in names)


def _notes(report: Report, environments: Sequence[Freeze]) -> Iterator[str]:
    unread = dict.fromkeys(
        f"Line {line.number} of {freeze.label if freeze.label and not freeze.role else 'the listing'}"
        f" was not read: {line.text!r}"
        for freeze in environments
        for line in freeze.unread
    )
    yield from list(unread)[:20]
    if len(unread) > 20:
        yield f"{len(unread) - 20} more lines were not read; inspect lists them."
    for url in report.attachments:
        yield f"The report's attachment was not fetched; download it and add it with --file: {url}"
