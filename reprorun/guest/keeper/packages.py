"""Unpacks each wheel once, into a tree that environments of any Python link to."""

import os
import re
import shutil

from reprorun.guest.entries import read_summary
from reprorun.guest.keeper.session import Session, StoreError, plain_files, run
from reprorun.guest.layout import PROBE, RECORDS, STORE

SHEBANG = b"#!python"
# A wheel's data files may land anywhere in a venv, but not on what makes it one.
_RESERVED = re.compile(rf"({re.escape(RECORDS)}|site|pyvenv\.cfg|bin/(python|pypy)[0-9.t]*)(/|$)")
_INSTALLER = """
import sys, warnings
from installer import install
from installer.destinations import SchemeDictionaryDestination
from installer.sources import WheelFile
wheel, prefix, site, python = sys.argv[1:]
scheme = dict(purelib=f"{prefix}/{site}", platlib=f"{prefix}/{site}", scripts=f"{prefix}/bin",
              headers=f"{prefix}/include", data=prefix)
warnings.simplefilter("ignore")
with WheelFile.open(wheel) as source:
    install(source, SchemeDictionaryDestination(scheme, python, "posix", overwrite_existing=True), {})
"""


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
        try:
            _install_with_uv(session, wheel, prefix, python)
        except StoreError:
            # uv refuses old metadata that pip accepted, such as gym 0.21's.
            shutil.rmtree(prefix, ignore_errors=True)
            try:
                run(f"{session.tools}/bin/python", "-Ic", _INSTALLER, wheel, prefix, site, python)
            except StoreError as error:
                raise StoreError(f"{filename} could not be unpacked: {str(error)[-200:]}") from None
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


def _install_with_uv(session: Session, wheel: str, prefix: str, python: str) -> None:
    # uv starts the bare interpreter to ask for its tags. No .pth file is on that one's path.
    run(
        f"{session.tools}/bin/uv",
        *("pip", "install", "--quiet", "--no-config", "--offline", "--no-index", "--no-deps", "--reinstall"),
        *("--link-mode=hardlink", "--cache-dir", f"{session.folder}/uv"),
        *("--python", python, "--prefix", prefix, wheel),
        env={"UV_NO_INSTALLER_METADATA": "1", "HOME": session.folder},
    )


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
