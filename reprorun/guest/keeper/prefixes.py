"""Installs conda packages: an interpreter, or a tool such as gdb."""

import os

from reprorun.guest.keeper.session import Session, plain_files, run
from reprorun.guest.layout import STORE

# In a process of its own, as rattler's threads and memory outlast the call.
_INSTALL = """
import asyncio, os, sys, rattler
async def install(folder, final, cache, *archives):
    records = [await rattler.RepoDataRecord.from_package_archive(path) for path in archives]
    await rattler.install(records, folder, cache_dir=cache, alternative_target_prefix=final,
                          execute_link_scripts=False, show_progress=False)
asyncio.run(install(*sys.argv[1:]))
os._exit(0)
"""
_DESCRIBE = """
import sys, sysconfig
print(sysconfig.get_path("purelib", vars={"base": "@"})[2:], sys.implementation.cache_tag)
"""


def install(session: Session, entry: str, uploads: dict[str, int], python: bool) -> None:
    with session.scratch() as scratch:
        for filename, upload in uploads.items():
            session.take_upload(upload, f"{scratch}/{filename}")
        folder = f"{scratch}/prefix"
        archives = [f"{scratch}/{filename}" for filename in uploads]
        arguments = (folder, f"{STORE}/{entry}", f"{scratch}/cache", *archives)
        run(f"{session.tools}/bin/python", "-I", "-c", _INSTALL, *arguments, env={"HOME": scratch})
        summary = {"name": os.path.basename(entry)}
        files = plain_files(folder)
        # The few .pyc files that conda ships are stale.
        for path in files:
            if "__pycache__/" in path:
                os.remove(f"{folder}/{path}")
        if python:
            summary["site"], summary["cache_tag"] = run(f"{folder}/bin/python", "-IBc", _DESCRIBE).split()
            # Start-up modules load before a cell can note them, so they get their bytecode here.
            run(f"{folder}/bin/python", "-Ic", "import encodings.latin_1", env={"LANG": "C.UTF-8"})
        session.publish(folder, entry, summary, [path for path in files if "__pycache__/" not in path])
