"""The packages that took part in a run, and what a reader should know before trusting its verdict."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reprorun.model.exit import Exit
from reprorun.model.result import CellResult
from reprorun.verdict.case import Case
from reprorun.verdict.notes import Notes
from reprorun.verdict.signature import Frames
from reprorun.verdict.stacks import Crash, thread_exception


def with_context(
    result: CellResult, case: Case, ended: Exit, notes: Notes, frames: Frames, crash: Crash | None
) -> CellResult:
    """`frames` begin at the innermost."""
    by_module: dict[str, list[str]] = {}
    for root, names in ended.owners.items():
        by_module.setdefault(root.partition(".")[0], []).extend(names)
    # Cython's frames carry paths that begin at their package.
    tops = (re.split(r"[/.]", file.rpartition("/site-packages/")[2], maxsplit=1)[0] for file, _, _ in frames)
    on_stack = [name for top in tops for name in by_module.get(top, ())]
    imported = [
        name for each in case.repro.imports for name in by_module.get(each.module.partition(".")[0], ())
    ]
    involved = tuple(dict.fromkeys(on_stack + imported))
    loaded = {name for module in notes.loaded for name in by_module.get(module, ())} | set(involved)
    remarks = [*result.notes, *notes.remarks[:5]]
    if result.failed:
        remarks += [*_moves(case, on_stack, imported), *_lacks(case, ended)]
    remarks += _events(result, case, ended, crash)
    if result.reproduced is False and (elsewhere := _other_platform(case, result)):
        remarks.append(f"The report comes from {elsewhere}, so the bug may not show here.")
    return replace(result, involved=involved, loaded=tuple(sorted(loaded)), notes=tuple(remarks))


def _moves(case: Case, on_stack: Sequence[str], imported: Sequence[str]) -> Iterator[str]:
    needed_by = {
        name: each.name for each in case.lock.packages if each.name in on_stack[:1] for name in each.requires
    }
    for drift in case.lock.drift:
        if drift.kind != "moved" or drift.name in case.cell.needs.latest:
            continue
        move = f"moved from {drift.wanted} to {drift.installed}: the failure is possibly due to the move."
        if drift.name in on_stack:
            yield f"The failure is inside {drift.name}, which {move}"
        elif drift.name in needed_by:
            yield f"{needed_by[drift.name]} fails, and its dependency {drift.name} {move}"
        elif drift.name in imported and not on_stack:
            yield f"The script imports {drift.name}, which {move}"


def _lacks(case: Case, ended: Exit) -> Iterator[str]:
    if ended.tried_network and not case.options.network:
        yield "The script tried to use the network, which is off; --network allows it."
    code = b"\n".join(text for name, text in case.repro.files.items() if name.endswith(".py"))
    quoted = set(re.findall(r"""["'](?:\./)?([^"'/\n]{1,255})(?=["'/])""", code.decode(errors="replace")))
    endings = tuple(pattern[1:] for pattern in quoted if re.fullmatch(r"\*\.\w+", pattern))
    for sibling in [name for name in case.repro.siblings if name in quoted or name.endswith(endings)][:3]:
        yield f"The script names {sibling}, which is beside it but was not copied; --file {sibling} copies it."


def _events(result: CellResult, case: Case, ended: Exit, crash: Crash | None) -> Iterator[str]:
    if result.outcome == "oom":
        yield f"The limit was {case.memory >> 20} MiB; --memory raises it."
    elif ended.kernel_kill and result.outcome != "setup-error":
        yield "One of the script's processes was killed for lack of memory."
    if crash and ((ended.status or 0) >= 0 or ended.stopped):
        yield f"A child process crashed: {crash.cause}."
    elif "Unexpected segmentation fault encountered in worker" in result.stderr:  # PyTorch's own handler
        yield "A child process crashed: Segmentation fault in a data loader's worker."
    if raised := thread_exception(result.stderr):
        yield f"A thread died of {raised.type}: {raised.message.partition(chr(10))[0][:200]}"
    if ended.unkept:
        yield f"--keep left out {ended.unkept} links, special files or files past its limits."


def _other_platform(case: Case, result: CellResult) -> str | None:
    system, machine = case.repro.system, case.repro.machine
    here = result.platform.architecture if result.platform else machine
    differs = system not in (None, "Linux") or machine not in (None, here)
    return " on ".join(filter(None, (system, machine))) if differs else None
