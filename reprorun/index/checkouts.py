"""Takes a project folder or a git URL as an archive, named by its content. The project is never written to."""

import hashlib
import io
import os
import re
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from reprorun.errors import OutageError, SetupError
from reprorun.index.settings import without_credentials
from reprorun.intake.modules import normalise

_MAX_BYTES = 2 << 30
_GIT_SECONDS = 900
_NOT_SOURCE = {".git", ".hg", ".tox", ".nox", ".venv", "__pycache__", "node_modules"}
_NETWORK_SETTINGS = re.compile(r"(?i)PATH|(https?|all|no)_proxy|GIT_SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR)")
_NAME_DECLARATIONS = {
    "pyproject.toml": r"^\[(?:project|tool\.poetry)\]\s*\n(?:(?!\[).*\n)*?name\s*=\s*[\"']([\w.-]+)",
    "setup.cfg": r"^name\s*=\s*([\w.-]+)",
    "setup.py": r"setup\((?:.*\n)*?.*?\bname\s*=\s*[\"']([\w.-]+)",
}
_OUTAGE = re.compile(r"Could not resolve|Failed to connect|timed out|error: (429|5\d\d)|early EOF")


@dataclass(frozen=True)
class Snapshot:
    archive: Path
    sha256: str
    revision: str | None
    version: str | None  # as its git tags imply, for build tools that would have asked git
    origin: str | None = None


def project_name(source: Path | str) -> str:
    """As its files declare it, else as its folder or repository is called. Only a build can tell for sure."""
    if isinstance(source, str):
        return normalise(_split(source)[0].rstrip("/").rpartition("/")[2].removesuffix(".git"))
    for filename, pattern in _NAME_DECLARATIONS.items():
        path = source / filename
        if path.is_file() and (found := re.search(pattern, path.read_text(errors="replace"), re.MULTILINE)):
            return normalise(found[1])
    return normalise(source.name)


def _split(url: str) -> tuple[str, str, str]:
    """pip's git+URL@REF#subdirectory=FOLDER."""
    address, _, fragment = url.removeprefix("git+").partition("#")
    scheme, _, rest = address.partition("://")
    host, slash, path = rest.partition("/")
    path, _, ref = path.partition("@")
    folder = re.search(r"subdirectory=([^&]+)", fragment)
    return f"{scheme}://{host}{slash}{path}", ref or "HEAD", folder[1] if folder else "."


def _git(folder: Path, *arguments: str, foreign: bool = False) -> str:
    env = dict(os.environ)
    if foreign:  # no configuration, so no credential helper, .netrc or ssh key
        env = {name: value for name, value in env.items() if _NETWORK_SETTINGS.fullmatch(name)}
        env |= {"HOME": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ALLOW_PROTOCOL": "http:https:git"}
    # A checkout's own settings could otherwise have git start programs on this machine.
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}"]
    try:
        done = subprocess.run(
            [*command, *arguments],
            cwd=folder,
            env=env | {"GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
            check=False,
        )
    except FileNotFoundError:
        raise SetupError("git is needed for this requirement; install it") from None
    except subprocess.TimeoutExpired:
        raise OutageError(f"git took over {_GIT_SECONDS} s") from None
    if done.returncode:
        complaint = re.sub(r"://[^/@\s]*@", "://", " ".join(done.stderr.decode(errors="replace").split()))[
            -300:
        ]
        raise (OutageError if _OUTAGE.search(complaint) else SetupError)(f"git failed: {complaint}")
    return os.fsdecode(done.stdout).strip("\n")


def snapshot_url(url: str, cache: Path, *, foreign: bool) -> Snapshot:
    address, ref, subdirectory = _split(url)
    if not url.startswith(("git+", "git://")) or ref.startswith("-"):
        raise SetupError(f"only git is supported, as git+URL@REF: {without_credentials(url)}")
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        clone = Path(scratch).resolve()
        _git(
            clone,
            "clone",
            "--quiet",
            "--filter=blob:none",
            "--no-checkout",
            "--",
            address,
            ".",
            foreign=foreign,
        )
        try:
            commit = _git(clone, "rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}", foreign=foreign)
        except SetupError:  # a branch, or a pull request's ref
            _git(clone, "fetch", "--quiet", "origin", ref, foreign=foreign)
            commit = "FETCH_HEAD"
        _git(clone, "checkout", "--quiet", "--detach", commit, foreign=foreign)
        _git(clone, "submodule", "update", "--quiet", "--init", "--recursive", foreign=foreign)
        project = (clone / subdirectory).resolve()
        if not (project.is_relative_to(clone) and project.is_dir()):
            raise SetupError(f"the repository has no folder {subdirectory}")
        taken = snapshot_folder(project, cache, foreign=foreign)
    origin = f"git+{without_credentials(address)}@{taken.revision}"
    origin += f"#subdirectory={subdirectory}" if subdirectory != "." else ""
    return Snapshot(taken.archive, taken.sha256, taken.revision, taken.version, origin)


def snapshot_folder(folder: Path, cache: Path, *, foreign: bool = False) -> Snapshot:
    def git(*arguments: str) -> str:
        return _git(folder, *arguments, foreign=foreign)

    try:
        revision: str | None = git("rev-parse", "HEAD")
        tracked = git("ls-files", "-z", "--cached", "--recurse-submodules").split("\0")
        new = git("ls-files", "-z", "--others", "--exclude-standard").split("\0")
        if not any(tracked):
            raise SetupError("a folder that its repository does not track")
    except SetupError:
        names, revision, version, stand_ins = _walk(folder), None, None, {}
    else:
        # An untracked dotfile is more likely a secret than a source.
        names = tracked + [name for name in new if not any(part.startswith(".") for part in name.split("/"))]
        revision = f"{revision}+dirty" if git("status", "--porcelain", "--", ".") else revision
        description = git("describe", "--tags", "--long", "--always", "--match", "*[0-9].[0-9]*")
        version = _version_from(description)
        stand_ins = _instead_of_git(folder, names, re.split(r"\d", description)[0][:40] + version)
    archive, sha256 = _pack(
        folder, sorted(filter(None, {*names, *stand_ins})), stand_ins, cache, version or ""
    )
    return Snapshot(archive, sha256, revision, version)


def _instead_of_git(folder: Path, names: list[str], tag: str) -> dict[str, bytes]:
    """Files that tell build tools what they would have asked git, as the archive has no .git."""

    def read(name: str) -> bytes:
        path = folder / name
        return path.read_bytes() if path.is_file() and not path.is_symlink() else b""

    files = {}
    if any(re.search(rb"setuptools[-_]scm", read(name)) for name in _NAME_DECLARATIONS):
        files["MANIFEST.in"] = b"graft .\n" + read("MANIFEST.in")  # it would list every tracked file
    for name in (name for name in names if name.endswith("_version.py")):
        if b"$Format:%d$" in (text := read(name)):  # versioneer reads what `git archive` puts here
            files[name] = text.replace(b"$Format:%d$", b" (tag: %s)" % re.sub(r"[^\w.+/-]", "", tag).encode())
    return files


def _version_from(description: str) -> str:
    found = re.fullmatch(r"\D*(\d+(?:\.\d+)*(?:\.?(?:a|b|rc|dev)\d+)?).*-(\d+)-(g\w+)", description)
    if not found:
        return "0.0.0"
    return found[1] if found[2] == "0" else f"{found[1]}+{found[2]}.{found[3]}"


def _walk(folder: Path) -> list[str]:
    names = []
    for parent, folders, files in os.walk(folder):
        left_out = _NOT_SOURCE | ({"build", "dist"} if Path(parent) == folder else set())
        folders[:] = [
            name
            for name in folders
            if name not in left_out and name[0] != "." and not Path(parent, name, "pyvenv.cfg").exists()
        ]
        names += [os.path.relpath(Path(parent, name), folder) for name in files if name[0] != "."]
    return names


def _pack(
    folder: Path, names: list[str], stand_ins: dict[str, bytes], cache: Path, version: str
) -> tuple[Path, str]:
    """Dates and owners are left out, so that equal content gives an equal archive."""
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        partial = Path(scratch, "source.tar")
        with tarfile.open(partial, "w", pax_headers={"comment": version}) as tar:
            for name in names:
                path, member = folder / name, tarfile.TarInfo(f"source/{name}")
                member.mtime = 1_600_000_000  # zip files cannot hold dates before 1980
                if name in stand_ins:
                    member.size = len(stand_ins[name])
                    tar.addfile(member, io.BytesIO(stand_ins[name]))
                elif path.is_symlink():
                    member.type, member.linkname = tarfile.SYMTYPE, os.readlink(path)
                    tar.addfile(member)
                elif path.is_file():
                    if tar.offset + path.stat().st_size > _MAX_BYTES:
                        raise SetupError(f"{folder} holds over 2 GiB of sources; give a wheel of it instead")
                    data = path.read_bytes()
                    member.size, member.mode = len(data), 0o755 if path.stat().st_mode & 0o100 else 0o644
                    tar.addfile(member, io.BytesIO(data))
        with partial.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        archive = cache / sha256[:20] / partial.name
        archive.parent.mkdir(exist_ok=True)
        partial.rename(archive)
    return archive, sha256
