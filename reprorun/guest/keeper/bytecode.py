"""Compiles the modules that cells imported. The bytecode stays with its package, for every environment."""

import contextlib
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

from reprorun.guest.entries import read_summary
from reprorun.guest.keeper.session import Session, StoreError, run
from reprorun.guest.keeper.venv import bytecode_path, compiled_list, owners_of
from reprorun.guest.layout import STORE, in_environment

_WORTH_A_PROCESS = 50  # modules


def compile_modules(session: Session, environment: str, modules: list[str]) -> list[str]:
    """Takes "site/..." and "prefix/..." paths, which are the script's word. Returns those left uncompiled."""
    summary = read_summary(environment) or {}
    prefix = f"{STORE}/{summary['interpreter']}"
    tag = (read_summary(summary["interpreter"]) or {})["cache_tag"]
    packages = {entry: found for entry in summary["packages"] if (found := read_summary(entry))}
    # Each module's source, with the package that keeps its bytecode, and where else that is wanted.
    plans: dict[str, tuple[str, str | None, str | None]] = {}
    for module in modules:
        if os.path.normpath(module) != module or not module.endswith(".py") or not module.isprintable():
            continue
        here = f"{STORE}/{environment}/{in_environment(module, summary['site'])}"
        if module.startswith("prefix/"):
            plans[module] = (prefix + module.removeprefix("prefix"), None, None)
        elif module in summary["shared"]:
            plans[module] = (here, None, None)
        elif module.startswith("site/") and (owners := owners_of(module, packages)):
            plans[module] = (f"{STORE}/{owners[-1]}/{module}", owners[-1], here)
    sources = [source for source, _, _ in plans.values() if os.path.isfile(source)]
    missing = [path for path in sources if not os.path.exists(bytecode_path(path, tag))]
    workers = max(1, min(len(os.sched_getaffinity(0)), len(missing) // _WORTH_A_PROCESS))
    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(lambda share: _compile(session, prefix, tag, missing[share::workers]), range(workers)))
    refused = []
    for module, (source, package, wanted_at) in plans.items():
        if not os.path.exists(bytecode_path(source, tag)):
            refused.append(module)
        elif package and wanted_at:
            with open(compiled_list(package, tag), "a") as file:
                file.write(f"{module}\n")
            _link(bytecode_path(source, tag), bytecode_path(wanted_at, tag))
    return refused


def _compile(session: Session, prefix: str, tag: str, sources: list[str]) -> None:
    if not sources:
        return
    with session.scratch() as scratch:
        lines = "".join(f"{source}\t{scratch}/{number}\n" for number, source in enumerate(sources))
        program = f"{session.guest}/reprorun/guest/cell/compile_modules.py"
        # A source that crashes or stalls the compiler only costs the bytecode of those after it.
        with contextlib.suppress(StoreError, subprocess.TimeoutExpired):
            run(f"{prefix}/bin/python", "-ISB", program, stdin=lines, env={"LANG": "C.UTF-8"}, timeout=300)
        for number, source in enumerate(sources):
            _link(f"{scratch}/{number}", bytecode_path(source, tag))


def _link(source: str, target: str) -> None:
    if os.path.exists(source):
        with contextlib.suppress(FileExistsError, NotADirectoryError):
            os.makedirs(os.path.dirname(target), exist_ok=True)
            os.link(source, target)
