"""Unpacks each wheel once, into a tree that environments of any Python link to."""

import os
import re
import shutil
from pathlib import Path

from reprorun.guest.entries import read_summary
from reprorun.guest.keeper.session import Session, StoreError, plain_files, run
from reprorun.guest.layout import PROBE, RECORDS, STORE

SHEBANG = b"#!python"
# A wheel's data files may land anywhere in a venv, but not on what makes it one.
_RESERVED = re.compile(rf"({re.escape(RECORDS)}|site|pyvenv\.cfg|bin/(python|pypy)[0-9.t]*)(/|$)")
# uv unpacks twice as fast as installer, and on all cores, but takes 60 ms to start and look at the interpreter.
_WORTH_UV_BYTES = 8_000_000


def unpack(session: Session, entry: str, name: str, filename: str, upload: int, interpreter: str) -> None:
    site = (read_summary(interpreter) or {})["site"]
    python = f"{STORE}/{interpreter}/bin/python"
    with session.scratch() as scratch:
        wheel, prefix, tree = (
            f"{scratch}/{os.path.basename(filename)}",
            f"{scratch}/prefix",
            f"{scratch}/tree",
        )
        session.take_upload(upload, wheel)
        if os.path.getsize(wheel) < _WORTH_UV_BYTES or not _install_with_uv(session, wheel, prefix, python):
            _install_with_installer(wheel, prefix, site, python)
        os.mkdir(tree)
        os.rename(f"{prefix}/{site}", f"{tree}/site")
        scripts = _move_data_files(prefix, tree, python)
        _publish(session, tree, entry, name, scripts)


def provide_probe(session: Session) -> str:
    """The probe is linked into every environment like any other package."""
    entry = f"packages/probe-{os.path.basename(session.guest)}"
    if session.hold(0, [entry]):
        with session.scratch() as scratch:
            site = f"{scratch}/tree/site"
            os.makedirs(site)
            shutil.copy(f"{session.guest}/reprorun/guest/cell/probe.py", f"{site}/{PROBE}.py")
            with open(f"{site}/000-reprorun.pth", "w") as file:
                file.write(f"import {PROBE}\n")
            _publish(session, f"{scratch}/tree", entry, "", [])
    return entry


def _install_with_uv(session: Session, wheel: str, prefix: str, python: str) -> bool:
    """False when uv refuses, as it does old metadata that pip accepted."""
    try:
        # uv starts the bare interpreter to ask for its tags. No .pth file is on that one's path.
        run(
            f"{session.tools}/bin/uv",
            *("pip", "install", "--quiet", "--no-config", "--offline", "--no-index", "--no-deps"),
            *("--link-mode=hardlink", "--cache-dir", f"{prefix}-cache"),
            *("--python", python, "--prefix", prefix, wheel),
            env={"UV_NO_INSTALLER_METADATA": "1", "HOME": session.folder},
        )
    except StoreError:
        shutil.rmtree(prefix, ignore_errors=True)
        return False
    return True


def _install_with_installer(wheel: str, prefix: str, site: str, python: str) -> None:
    import installer
    from installer.destinations import SchemeDictionaryDestination
    from installer.sources import WheelFile

    scheme = dict.fromkeys(("purelib", "platlib"), f"{prefix}/{site}")
    scheme |= {"scripts": f"{prefix}/bin", "headers": f"{prefix}/include", "data": prefix}
    try:
        with WheelFile.open(Path(wheel)) as source:
            installer.install(
                source, SchemeDictionaryDestination(scheme, python, "posix", overwrite_existing=True), {}
            )
    except Exception as error:
        raise StoreError(f"{os.path.basename(wheel)} could not be unpacked: {str(error)[-200:]}") from None


def _move_data_files(prefix: str, tree: str, python: str) -> list[str]:
    """Returns the scripts that start Python. Each environment gives them its own first line."""
    scripts = []
    for path in plain_files(prefix):
        if _RESERVED.match(path) or path == ".lock":
            continue
        os.renames(f"{prefix}/{path}", f"{tree}/{path}")
        if path.startswith("bin/"):
            with open(f"{tree}/{path}", "r+b") as file:
                if file.read(len(python) + 2) == f"#!{python}".encode():
                    rest = file.read()
                    file.seek(0)
                    file.write(SHEBANG + rest)
                    file.truncate()
                    scripts.append(path)
    return scripts


def _publish(session: Session, tree: str, entry: str, name: str, scripts: list[str]) -> None:
    files = sorted(set(plain_files(tree)) - set(scripts))
    roots = {path.split("/")[1] for path in files if path.startswith("site/")}
    summary = {"name": name, "scripts": scripts, "roots": sorted(roots)}
    session.publish(tree, entry, summary, files)
