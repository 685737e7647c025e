"""The folder that `inspect --write` saves, to edit and run."""

from dataclasses import replace
from pathlib import Path, PurePosixPath

from reprorun.errors import InputError
from reprorun.intake.modules import normalise
from reprorun.intake.reqfile import read_clean_file, read_requirement_lines
from reprorun.intake.requirements import format_requirement
from reprorun.model.report import Freeze, Report
from reprorun.sources.freezes import includes_for
from reprorun.sources.text import read_text

# Holds what the files cannot: the command, Python, symptoms, and each freeze's role and origins.
MANIFEST = "reprorun-report.json"


def write_report(report: Report, folder: Path | str) -> None:
    """Saves the report's files and freezes. No existing file is replaced."""
    import msgspec

    folder = Path(folder)
    files = file_bytes(report)
    names: list[str] = []
    for freeze in report.environments:
        names.append(
            _file_holding(freeze, report.files) or _free_name(freeze, files, len(report.environments) > 1)
        )
        files.setdefault(names[-1], _freeze_text(freeze).encode(errors="replace"))
    rest = replace(report, files={}, binaries={}, candidates=(), notes=())
    files[MANIFEST] = msgspec.json.format(
        msgspec.json.encode({"schema": 1, "freezes": names, "report": rest})
    )
    try:
        for name, data in files.items():
            _check_target(folder, name, data)
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
    except OSError as error:
        raise InputError(f"cannot write {error.filename or folder}: {error.strerror}") from None


def read_manifest(folder: Path, files: dict[str, bytes]) -> Report:
    """The saved report without its files, with the freezes as they now are."""
    import msgspec

    try:
        document = msgspec.json.decode(files[MANIFEST], type=dict[str, object])
        report = msgspec.convert(document.get("report"), Report)
        names = msgspec.convert(document.get("freezes"), list[str])
    except msgspec.MsgspecError as error:
        raise InputError(f"cannot read {folder / MANIFEST}: {error}") from None
    if report.command[:1] not in ((), ("python",)):
        raise InputError(f"the command in {folder / MANIFEST} must start with python")
    kept = [(name, saved) for name, saved in zip(names, report.environments, strict=False) if name in files]
    environments = tuple(_edited(saved, folder / name) for name, saved in kept)
    edited = environments and environments[0].python != kept[0][1].python
    return replace(
        report, environments=environments, python=environments[0].python if edited else report.python
    )


def _edited(saved: Freeze, path: Path) -> Freeze:
    text = read_text(path)
    if text == _freeze_text(saved):
        return saved
    now = read_requirement_lines(enumerate(text.splitlines(), 1), includes_for(str(path)))
    unchanged = {format_requirement(entry): entry for entry in saved.entries}
    entries = tuple(unchanged.get(format_requirement(entry), entry) for entry in now.entries)
    return replace(
        saved,
        entries=entries,
        python=now.python or saved.python,
        indexes=now.indexes,
        find_links=now.find_links,
        unread=now.unread,
    )


def _freeze_text(freeze: Freeze) -> str:
    lines = [f"# Python {freeze.python}"] if freeze.python else []
    lines += [f"--extra-index-url {url}" for url in freeze.indexes]
    lines += [f"--find-links {url}" for url in freeze.find_links]
    lines += map(format_requirement, freeze.entries)
    lines += [f"# not read, from line {line.number}: {line.text}" for line in freeze.unread]
    return "".join(f"{line}\n" for line in lines)


def _is_plain(character: str) -> bool:
    return character.isalnum() or character in "._-"


def _check_target(folder: Path, name: str, data: bytes) -> None:
    target = folder / name
    if ".." in PurePosixPath(name).parts or not target.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"the file name {name!r} leads out of {folder}")
    if target.exists() and target.read_bytes() != data:
        raise InputError(f"{target} exists already: write to a new folder")


def file_bytes(report: Report) -> dict[str, bytes]:
    return {name: text.encode(errors="replace") for name, text in report.files.items()} | report.binaries


def _file_holding(freeze: Freeze, files: dict[str, str]) -> str | None:
    """The report's own requirements file, when that is all of the freeze: it is the one that users will edit."""
    read = ((name, read_clean_file(text)) for name, text in files.items() if name.endswith(".txt"))
    return next((name for name, own in read if own and own.entries and own.entries == freeze.entries), None)


def _free_name(freeze: Freeze, taken: dict[str, bytes], several: bool) -> str:
    stem = normalise("".join(filter(_is_plain, (freeze.label or "").removesuffix(".txt"))))
    stem = stem if stem and several else "freeze"
    while f"{stem}.txt" in taken:
        stem += "-read"
    return f"{stem}.txt"
