"""The files of a folder that may be shown to a stranger's script."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from reprorun.errors import InputError
from reprorun.sources.text import unreadable

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

FILE_LIMIT = 10_000
BYTE_LIMIT = 512 * 2**20

Rules = tuple[tuple[Path, "GitIgnoreSpec"], ...]


def read_folder(folder: Path) -> dict[str, bytes]:
    return _read(_walk(folder), folder)


def read_extra_files(paths: Iterable[Path]) -> dict[str, bytes]:
    """What `--file` names, each under its own last name."""
    files: dict[str, bytes] = {}
    for path in paths:
        name = Path(os.path.abspath(path)).name
        inside = ((f"{name}/{inner}", file) for inner, file in _walk(path))
        add_files(files, _read(inside if path.is_dir() else [(name, path)], path))
    return files


def add_files(files: dict[str, bytes], more: dict[str, bytes]) -> None:
    for name, data in more.items():
        if files.setdefault(name, data) != data:
            raise InputError(f"two different files would be copied as {name}: rename one of them")


def leads_inside(path: Path, root: Path) -> bool:
    """Whether the path, with its links followed, is in `root` and is no dotfile there."""
    target, root = Path(os.path.realpath(path)), Path(os.path.realpath(root))
    return target.is_relative_to(root) and not any(part[0] == "." for part in target.relative_to(root).parts)


def _read(named: Iterable[tuple[str, Path]], source: Path) -> dict[str, bytes]:
    paths: dict[str, Path] = {}
    size = 0
    try:
        for name, path in named:
            size += path.stat().st_size
            if not path.is_file():
                raise InputError(f"{path} is neither a plain file nor a folder")
            paths[name] = path
            if len(paths) > FILE_LIMIT or size > BYTE_LIMIT:
                raise InputError(
                    f"{source} is over the limit of {FILE_LIMIT:,} files and {BYTE_LIMIT // 2**20} MiB:"
                    " give the script itself, and what it needs with --file"
                )
        return {name: path.read_bytes() for name, path in paths.items()}
    except OSError as error:
        raise unreadable(error.filename or source, error) from None


def _walk(folder: Path) -> Iterator[tuple[str, Path]]:
    root = folder.resolve()
    files: dict[Path, None] = {}
    links = []
    pending = [(root, _inherited_rules(root))]
    while pending:
        current, rules = pending.pop()
        rules += _rules(current, ".gitignore")
        for path in sorted(current.iterdir()):
            if _is_left_out(path, rules):
                continue
            if path.is_symlink():
                links.append(path)
            elif path.is_dir():
                pending.append((path, rules))
            elif path.is_file():
                files[path] = None
                yield path.relative_to(root).as_posix(), path
    # A link may only repeat what is copied anyway.
    for link in links:
        target = Path(os.path.realpath(link))
        for path in [target] if not target.is_dir() else files:
            if path in files and path.is_relative_to(target) and not link.is_relative_to(target):
                yield (link / path.relative_to(target)).relative_to(root).as_posix(), path


def _is_left_out(path: Path, rules: Rules) -> bool:
    if path.name.startswith(".") or path.name == "__pycache__":
        return True
    is_folder = os.path.isdir(path)
    if is_folder and any(os.path.exists(path / mark) for mark in ("pyvenv.cfg", "conda-meta")):
        return True
    for base, spec in reversed(rules):
        ignored = spec.check_file(path.relative_to(base).as_posix() + "/" * is_folder).include
        if ignored is not None:
            return ignored
    return False


def _inherited_rules(root: Path) -> Rules:
    """The rules of the checkout around the folder, less those that ignore the folder as a whole."""
    top = next((folder for folder in (root, *root.parents) if os.path.exists(folder / ".git")), None)
    if top is None:
        return ()
    config = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))
    files = [(top, str(config / "git/ignore")), (top, ".git/info/exclude")]
    files += [(folder, ".gitignore") for folder in reversed(root.parents) if folder.is_relative_to(top)]
    return tuple(rule for base, name in files for rule in _rules(base, name, sparing=root))


def _rules(base: Path, name: str, sparing: Path | None = None) -> Rules:
    if not os.path.isfile(base / name):
        return ()

    from pathspec import GitIgnoreSpec

    lines = []
    anything = (sparing.relative_to(base) / "\x01").as_posix() if sparing else None
    for line in (base / name).read_text("utf-8-sig", "replace").splitlines():
        try:
            pattern = GitIgnoreSpec.from_lines([line])
        except ValueError:  # git skips a malformed pattern too
            continue
        if not (anything and pattern.match_file(anything)):
            lines.append(line)
    return ((base, GitIgnoreSpec.from_lines(lines)),)
