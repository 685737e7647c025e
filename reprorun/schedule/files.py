"""Saves a schedule without losing a user's edits."""

from collections.abc import Mapping
from pathlib import Path

from reprorun.errors import InputError


def write_files(folder: Path, files: Mapping[str, str], *, overwrite: bool = False) -> tuple[Path, ...]:
    """Write each text under its name, making the folder if need be, and return the paths.

    If any of them exists with other content and `overwrite` is false, raises InputError and writes none.
    """
    wanted = {folder / name: text.encode() for name, text in files.items()}
    try:
        stale = {path: data for path, data in wanted.items() if not _holds(path, data)}
        taken = [str(path) for path in stale if path.exists() or path.is_symlink()]
        if taken and not overwrite:
            raise InputError(
                f"Already there with other content: {', '.join(taken)}. Pass --force to replace."
            )
        folder.mkdir(parents=True, exist_ok=True)
        for path, data in stale.items():
            draft = path.with_name(f".{path.name}.new")
            draft.write_bytes(data)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write the schedule to {folder}: {error.strerror}.") from error
    return tuple(wanted)


def _holds(path: Path, data: bytes) -> bool:
    # Git may have checked a workflow out with Windows line ends.
    return path.is_file() and path.read_bytes().replace(b"\r\n", b"\n") == data
