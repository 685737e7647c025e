"""`watch`."""

import itertools
import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from reprorun import sources
from reprorun.api.arguments import StrPath
from reprorun.api.nightly_entry import EntryMaker, Recorded, slug
from reprorun.api.nightly_private import is_private, is_private_file
from reprorun.api.nightly_suite import read_entry
from reprorun.api.running import Tell
from reprorun.errors import InputError, ReprorunError
from reprorun.history import History
from reprorun.home import Home
from reprorun.index.settings import without_credentials
from reprorun.model.report import Report, Repro
from reprorun.model.result import Run
from reprorun.nightly.appending import append_entry, editing, entry_text
from reprorun.nightly.identity import repository_root
from reprorun.nightly.suite import FILE_NAME, Suite, locate_suite, parse_suite
from reprorun.sources.folders import leads_inside
from reprorun.sources.freezes import is_url
from reprorun.verdict.signature import mask

_SAVED_IN = "repros"
_INCIDENTAL = ("script", "pick", "file", "url", "known", "unstable")  # no part of what an entry runs


@dataclass(frozen=True)
class Watch:
    suite: Path
    name: str
    text: str  # the entry, as it was appended
    saved: Path | None  # the folder that its files were saved in


def watch(
    run: str = "last",
    cell: int | None = None,
    *,
    suite: StrPath = FILE_NAME,
    name: str | None = None,
    url: str | None = None,
    keep_pins: bool = False,
    home: StrPath | None = None,
    tell: Tell = lambda _: None,
) -> Watch:
    """Appends a run's repro, or one cell's, to a suite. Each argument is named after its flag."""
    found, cells = _recorded(run, cell, Home.locate(home))
    path = locate_suite(Path(suite))
    maker = EntryMaker(cells, path.absolute().parent, keep_pins=keep_pins)
    values, original = maker.values(), cells[0].recipe.repro
    link = without_credentials(url or found.url or original.url or "")
    if is_private(link):
        raise InputError(
            "the link holds a credential, which is never written into a suite; give --url without"
        )
    with editing(path) as current:
        place = _in_place(found, original, current.folder.resolve())
        repro = original if place else _publishable(original, maker)
        _refuse_duplicate(current, repro, values)
        name = _free_name(current, name, repro)
        saved = None if place else _free_folder(current.folder / _SAVED_IN, slug(name))
        place = place or {"script": f"{_SAVED_IN}/{saved and saved.name}"}
        values = {"name": name, **place, **({"url": link} if link else {}), **values}
        try:
            if saved:
                _save(repro, saved)
            _check_read_back(path, values, repro)
            append_entry(path, values)
        except BaseException:
            if saved:
                shutil.rmtree(saved, ignore_errors=True)
            raise
    for notice in maker.notices:
        tell(notice)
    return Watch(path, name, entry_text(values), saved)


def _recorded(run: str, number: int | None, home: Home) -> tuple[Run, list[Recorded]]:
    with History(home.history) as history:
        found = history.run(run)
        results = {result.number: result for result in found.cells}
        numbers = list(results) if number is None else [number]
        cells = [Recorded(history.recipe(found.id, each), results[each]) for each in numbers]
    if not cells:
        raise InputError(f"run {found.id} finished no cell, so there is nothing to watch")
    if any(cell.recipe.repro != cells[0].recipe.repro for cell in cells):
        raise InputError(
            f"run {found.id} has several repros; name a cell, as in `reprorun watch {found.id} 1`"
        )
    if not cells[0].recipe.repro.command:
        raise InputError(f"run {found.id} never read this repro's script, so there is nothing to watch")
    return found, cells


def _publishable(repro: Repro, maker: EntryMaker) -> Repro:
    """Without its freezes, which floating requirements replace and which are full of private paths."""
    hidden = [name for name in repro.files if any(part.startswith(".") for part in name.split("/"))]
    maker.notices += (f"The file {name} is left out: a dotfile may hold secrets." for name in hidden)
    left_out = {*hidden, *(freeze.label for freeze in repro.environments)} - set(repro.command)
    files = {name: content for name, content in repro.files.items() if name not in left_out}
    for name, content in files.items():
        if is_private_file(content, maker.secrets):
            raise InputError(
                f"{name} holds a secret or a private path, so it is not saved; edit it, or move the repro into"
                " the project yourself, and run it again"
            )
    return replace(repro, files=files)


def _same_script(first: Repro, second: Repro) -> bool:
    return (first.files, first.command) == (second.files, second.command)


def _refuse_duplicate(suite: Suite, repro: Repro, values: dict[str, object]) -> None:
    def essence(values: dict[str, object]) -> dict[str, object]:
        return {key: value for key, value in values.items() if key not in _INCIDENTAL}

    (new,) = parse_suite(entry_text({"script": "."} | values), suite.path).entries
    for entry in suite.entries:
        if essence(entry.values) == essence(new.values) and not is_url(entry.values["script"]):
            try:
                existing = read_entry(suite, entry).repro
            except InputError:  # `nightly` will say what is wrong with it
                continue
            if _same_script(existing, repro):
                raise InputError(f"{suite.path} already watches this, as {entry.name!r}")


def _in_place(run: Run, repro: Repro, folder: Path) -> dict[str, object]:
    """The project's own script and files are named where they lie, so that edits to them count."""
    words = run.rerun[: run.rerun.index("--")] if "--" in run.rerun else run.rerun
    if repro.pasted or not words or not os.path.exists(words[-1]):
        return {}
    files = [Path(value).resolve() for option, value in itertools.pairwise(words) if option == "--file"]
    script, root = Path(words[-1]).resolve(), repository_root(folder) or folder
    # A folder that holds the suite would change with every entry.
    if any(folder.is_relative_to(path) or not leads_inside(path, root) for path in (script, *files)):
        return {}
    try:
        if not _same_script(sources.load_repro(str(script), files=files), repro):
            return {}
    except ReprorunError:
        return {}
    beside = {"file": [os.path.relpath(path, folder) for path in files]} if files else {}
    return {"script": os.path.relpath(script, folder), **beside}


def _free_name(suite: Suite, wanted: str | None, repro: Repro) -> str:
    taken = {entry.name for entry in suite.entries}
    if wanted is not None:
        if not wanted.strip() or wanted.strip() in taken or not wanted.isprintable():
            raise InputError(
                f"--name {wanted!r} is empty, unprintable or taken in {suite.path}; choose another"
            )
        return wanted.strip()
    return next(name for name in _numbered(slug(repro.name)) if name not in taken)


def _numbered(name: str) -> "itertools.chain[str]":
    return itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))


def _free_folder(parent: Path, name: str) -> Path:
    return next(parent / each for each in _numbered(name) if not os.path.lexists(parent / each))


def _save(repro: Repro, folder: Path) -> None:
    # A report's messages name paths on the reporter's machine, which matching ignores anyway.
    symptoms = tuple(replace(symptom, message=mask(symptom.message)) for symptom in repro.symptoms)
    report = Report(binaries=repro.files, command=repro.command, symptoms=symptoms, pasted=repro.pasted)
    sources.write_report(report, folder)


def _check_read_back(path: Path, values: dict[str, object], repro: Repro) -> None:
    """No entry is added that `nightly` would refuse, or would run with other files."""
    suite = parse_suite(entry_text(values), path)
    if lost := repro.files.keys() - read_entry(suite, suite.entries[0]).repro.files.keys():
        raise InputError(
            f"git ignores {min(lost)} under {_SAVED_IN}/, so a night would lack it; mend .gitignore"
        )
