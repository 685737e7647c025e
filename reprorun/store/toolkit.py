"""Puts the supervisor's and keeper's Python, and their code, into an empty store. Only sh and tar are at hand."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path

import msgspec

from reprorun import conda, guest
from reprorun.errors import SetupError
from reprorun.guest import frames
from reprorun.guest.layout import LEASES, STORE, SUMMARY
from reprorun.home import Home, digest
from reprorun.sandbox import Engine, Launch, Toolkit

_TOOLS = ("python 3.13.* *_cp313", "uv >=0.12,<0.15", "py-rattler >=0.26,<0.31", "python-installer >=1,<2")
_GUEST = Path(guest.__file__).parent
_IS_PRESENT = f'test -e "{STORE}/$1/{SUMMARY}" && echo yes'
_UNPACK = f"""
set -e; umask 022; cd {STORE}; mkdir -p staging prefixes; touch {LEASES}
scratch=$(mktemp -d staging/seed-XXXXXXXX); trap 'rm -rf "$scratch"' EXIT; mkdir "$scratch/new"
head -c "$2" | tar -x --no-same-owner -C "$scratch/new"
if [ -e "$1" ]; then mv "$1" "$scratch/old"; fi
mv -T "$scratch/new" "$1"; echo yes
"""


@functools.cache
def _guest_files() -> dict[str, bytes]:
    return {str(path.relative_to(_GUEST)): path.read_bytes() for path in sorted(_GUEST.rglob("*.py"))}


def current_toolkit() -> Toolkit:
    code = hashlib.sha256(b"".join(_guest_files().values())).hexdigest()
    return Toolkit(f"prefixes/tools-{digest(_TOOLS)[:10]}", f"prefixes/guest-{code[:10]}")


def seed(home: Home, engine: Engine, toolkit: Toolkit, *, replace: bool) -> None:
    from filelock import FileLock

    def tools(folder: Path) -> None:
        conda.install_tool(home, engine.capabilities.platform, _TOOLS, folder, f"{STORE}/{toolkit.tools}")

    with FileLock(home.cache / "seed.lock"):
        for entry, fill in ((toolkit.guest, _copy_guest), (toolkit.tools, tools)):
            if replace or not _shell(engine, _IS_PRESENT, entry)[0]:
                _send(home, engine, entry, fill)


def _copy_guest(folder: Path) -> None:
    for name, content in {"../__init__.py": b"", **_guest_files()}.items():
        (folder / "reprorun/guest" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "reprorun/guest" / name).write_bytes(content)


def _send(home: Home, engine: Engine, entry: str, fill: Callable[[Path], None]) -> None:
    import shutil
    import tarfile
    import tempfile

    def readable(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        member.mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
        return None if member.name.endswith(("__pycache__", "./include", "./share/man")) else member

    scratch = home.cache / "seeding"  # under the lock, so whatever is here is a dead runner's
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    try:
        fill(folder := scratch / "entry")
        size = sum(path.lstat().st_size for path in folder.rglob("*"))
        (folder / SUMMARY).parent.mkdir()
        (folder / SUMMARY).write_bytes(msgspec.json.encode({"name": Path(entry).name, "bytes": size}))
        with tempfile.NamedTemporaryFile(dir=scratch) as archive:
            with tarfile.open(archive.name, "w") as tar:
                tar.add(folder, ".", filter=readable)
            length = str(Path(archive.name).stat().st_size)
            done, complaint = _shell(engine, _UNPACK, entry, length, read=archive.read)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    if not done:
        raise SetupError(f"the store could not be set up ({complaint}); run `reprorun doctor`")


def _shell(
    engine: Engine, script: str, *arguments: str, read: Callable[[int], bytes] = lambda _: b""
) -> tuple[bool, str]:
    channel = engine.start(Launch(("/bin/sh", "-c", script, "sh", *arguments), writes_store=True))
    try:
        while chunk := read(frames.CHUNK):
            channel.send(chunk)
    except ConnectionError:
        pass  # its complaint tells why
    answer = b"".join(iter(lambda: channel.receive(64), b""))
    return answer == b"yes\n", " ".join(channel.close().split())[-300:]
