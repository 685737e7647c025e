"""Reads how a source archive wants to be built. Nothing is unpacked or run."""

import functools
import tarfile
import tomllib
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import msgspec

_COMPILED = (".c", ".cc", ".cpp", ".cxx", ".pyx", ".i")
_MAX_PYPROJECT = 1 << 20


class _BuildSystem(msgspec.Struct, rename="kebab"):
    requires: tuple[str, ...] = ("setuptools", "wheel")
    build_backend: str = "setuptools.build_meta:__legacy__"
    backend_path: tuple[str, ...] = ()


@dataclass(frozen=True)
class Source:
    root: str  # the folder in the archive that holds the project
    requires: tuple[str, ...]
    backend: str
    backend_path: tuple[str, ...]
    needs_compiler: bool
    needs_rust: bool


@functools.cache
def read_source(archive: Path) -> Source:
    """Raises ValueError for an archive or a pyproject.toml that cannot be read."""
    try:
        names, pyprojects = _contents(archive)
    except (OSError, EOFError, zlib.error, tarfile.TarError, zipfile.BadZipFile) as error:
        raise ValueError(f"its archive cannot be read ({' '.join(str(error).split())[:100]})") from None
    markers = [path for path in names if path.name in ("pyproject.toml", "setup.py", "setup.cfg")]
    if not markers:
        raise ValueError("it has no pyproject.toml or setup.py")
    root = min(markers, key=lambda path: len(path.parts)).parent
    try:
        document = tomllib.loads(pyprojects.get(root / "pyproject.toml", b"").decode("utf-8-sig"))
        system = msgspec.convert(document.get("build-system", {}), _BuildSystem)
    except (ValueError, msgspec.ValidationError) as error:
        raise ValueError(f"its pyproject.toml cannot be read ({error})") from None
    requires = system.requires
    if system.build_backend.endswith("__legacy__"):
        requires = (*requires, "setuptools", "wheel")
    tools = " ".join(requires).lower()
    return Source(
        str(root),
        requires,
        system.build_backend,
        system.backend_path,
        needs_compiler=any(path.suffix in _COMPILED or path.name.endswith("_build.py") for path in names)
        or any(tool in tools for tool in ("cffi", "cython", "mypy", "meson", "scikit")),
        needs_rust="maturin" in tools
        or ("rust" in tools and any(path.name == "Cargo.toml" for path in names)),
    )


def _contents(archive: Path) -> tuple[list[PurePosixPath], dict[PurePosixPath, bytes]]:
    def wanted(path: PurePosixPath) -> bool:
        return path.name == "pyproject.toml" and len(path.parts) < 4

    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            paths = {PurePosixPath(name): name for name in zipped.namelist()}
            return list(paths), {
                p: zipped.open(n).read(_MAX_PYPROJECT) for p, n in paths.items() if wanted(p)
            }
    names, pyprojects = [], {}
    with tarfile.open(archive, "r|*") as tar:
        for member in tar:
            names.append(path := PurePosixPath(member.name))
            if wanted(path) and member.isfile() and (file := tar.extractfile(member)):
                pyprojects[path] = file.read(_MAX_PYPROJECT)
    return names, pyprojects
