"""Builds the source tree in /work/source through its PEP 517 backend, and leaves the wheel in /work/out.

When the backend first wants requirements that it was not yet given, they are left there instead.
"""

import importlib
import json
import os
import shutil
import sys
import tarfile

OUT = "/work/out"


def main() -> None:
    with open("/work/build.json") as file:
        build = json.load(file)
    os.makedirs(OUT)
    # Later Pythons would warn, or refuse links. The sandbox is what contains this archive.
    tarfile.TarFile.extraction_filter = staticmethod(lambda member, path: member)
    shutil.unpack_archive(build["archive"], "/work/source")
    os.remove(build["archive"])
    os.chdir(os.path.join("/work/source", build["root"]))
    sys.path[0:1] = [os.path.abspath(folder) for folder in build["backend_path"]]
    module, _, attributes = build["backend"].partition(":")
    backend = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    if build["ask_requirements"] and _asks_for_more(backend, build["given"]):
        return
    os.chdir(os.path.join("/work/source", build["root"]))
    backend.build_wheel(OUT)


def _asks_for_more(backend: object, given: "list[str]") -> bool:
    """Asks in a child, as backends expect each hook to have a process of its own."""
    path = os.path.join(OUT, "requirements.json")
    pid = os.fork()
    if pid == 0:
        ask = getattr(backend, "get_requires_for_build_wheel", list)
        more = [requirement for requirement in ask() if requirement not in given]
        if more:
            with open(path, "w") as file:
                json.dump(more, file)
        sys.exit(0)
    if os.waitpid(pid, 0)[1]:
        sys.exit(1)
    return os.path.exists(path)


if __name__ == "__main__":
    main()
