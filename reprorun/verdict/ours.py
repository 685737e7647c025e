"""Tells the failures that our rebuild or our sandbox caused from the script's own."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reprorun.guest.layout import MAX_PROCESSES, WORK
from reprorun.intake.modules import STDLIB, normalise, package_for
from reprorun.model.exit import Exit
from reprorun.model.lock import Drift
from reprorun.verdict.case import Case
from reprorun.verdict.notes import Raised
from reprorun.verdict.signature import innermost, own_file

_NO_ROUTE = (
    r"Temporary failure in name resolution|Name or service not known|Network is unreachable|"
    r"Could not resolve host|No address associated with hostname|NameResolutionError|dns error"
)
_ABOUT_THE_NETWORK = (
    r"(?i)connect|download|offline|internet|network|urlopen|\bfetch|https?://|\bhost\b|\bhub\b"
)
_NOT_FOUND = (
    r"(?i)no such file|not found|not exist|not find|can.?t open|(cannot|could not|unable to|failed to) open"
)
_APT_PACKAGES = {
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libGLU.so.1": "libglu1-mesa",
    "libOSMesa.so.8": "libosmesa6",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgthread-2.0.so.0": "libglib2.0-0",
    "libX11.so.6": "libx11-6",
    "libdbus-1.so.3": "libdbus-1-3",
}


@dataclass(frozen=True)
class Failure:
    case: Case
    ended: Exit
    chain: Sequence[Raised]
    reported: bool  # it is the failure that the report or --expect describes

    @property
    def text(self) -> str:
        """What the script died of. Earlier output may be about troubles that it got over."""
        if self.chain:
            return "\n".join(f"{raised.type}: {raised.message}" for raised in self.chain)
        before_dump = self.ended.stderr.text.partition("Fatal Python error: ")[0]
        return "\n".join(before_dump.strip().splitlines()[-6:])


def our_doing(failure: Failure) -> str | None:
    """The cause and the next step, when the failure says nothing about the bug."""
    checks: list[Callable[[Failure], str | None]] = [_limits, _network, _system]
    if not failure.reported:
        checks += [_missing_module, _missing_distribution, _missing_file, _incomplete_paste]
    return next(filter(None, (check(failure) for check in checks)), None)


def _limits(failure: Failure) -> str | None:
    ended, text = failure.ended, failure.text
    if "No space left on device" in text or (ended.disk_full and ended.stopped != "timeout"):
        size = failure.case.memory // 2 >> 20
        return None if "/dev/full" in text else f"the script filled its {size} MiB of disk; raise --memory"
    if ended.hit_process_limit and (
        ended.stopped or re.search(r"temporarily unavailable|new thread|Errno 11", text)
    ):
        return f"the script met the sandbox's limit of {MAX_PROCESSES} processes and threads; have it start fewer"
    if "Read-only file system" in text:
        return (
            "the script wrote outside its folder, home and /tmp, which is all that the sandbox lets it change"
        )
    return None


def _network(failure: Failure) -> str | None:
    if failure.case.options.network:
        return None
    ended, text = failure.ended, failure.text
    # A library may replace the socket's error with its own, or retry until the time is up.
    hidden = re.search(_ABOUT_THE_NETWORK, text) or ended.stopped == "timeout" or not failure.chain
    output = text if failure.chain else ended.stderr.text + ended.stdout.text
    if re.search(_NO_ROUTE, text) or (
        ended.tried_network and hidden and re.search(_ABOUT_THE_NETWORK, output)
    ):
        return "the script needs the network, which is off by default; allow it with --network"
    if ended.tried_network and failure.chain and failure.chain[0].type == "CalledProcessError":
        return "a program that the script ran needs the network, which is off; allow it with --network"
    return None


def _system(failure: Failure) -> str | None:
    text = failure.text

    def install(package: str) -> str:
        with_docker = (
            "" if failure.case.installs_apt else "install it on this machine, or use --engine docker and "
        )
        return f"{with_docker}add it with --apt {package}"

    if re.search(r"no NVIDIA driver|libcuda\.so.*cannot open|No CUDA GPUs|cudaErrorInsufficientDriver", text):
        if not failure.case.options.gpus:
            return "the script needs a GPU; pass one through with --gpus"
        if failure.reported or "CUDA_VISIBLE_DEVICES" in failure.case.cell.env:
            return None
        return "CUDA could not use the cell's one GPU; check that the driver is new enough for these packages"
    library = re.search(r"([\w.+-]+\.so[\d.]*): cannot open shared object file", text)
    # An installed package's own library that is missing is that package's bug.
    if library and not re.search(r"-[0-9a-f]{8}[.-]", library[1]) and not _is_bundled(failure, library[1]):
        guess = re.sub(r"\.so\.?(\d*).*", r"\1", library[1]).lower()
        return f"the system library {library[1]} is missing; {install(_APT_PACKAGES.get(library[1], guess))}"
    if old := re.search(r"version `((?:GLIBC|GLIBCXX|CXXABI)_[\d.]+)' not found", text):
        return f"the system's C library is too old for {old[1]}; use Docker with a newer REPRORUN_BASE_IMAGE"
    if re.search(
        r"no \$DISPLAY|could not connect to display|Qt platform plugin \"xcb\"|Cannot connect to \"None", text
    ):
        return "the script needs a display, and the sandbox has none; try --env QT_QPA_PLATFORM=offscreen or Xvfb"
    for raised in failure.chain[:1]:
        program = re.search(r"No such file or directory: '([^'/]+)'", raised.message)
        if program and raised.frames and raised.frames[-1][1] == "_execute_child" and not failure.reported:
            fix = "add it with --with pip" if program[1] in ("pip", "pip3") else install(program[1])
            return f"the program {program[1]} is missing; {fix}"
    return None


def _is_bundled(failure: Failure, library: str) -> bool:
    """CUDA's libraries come in wheels, so one that the user took out is missing on purpose."""
    is_cuda = library.startswith(("libcu", "libnv", "libnccl"))
    return is_cuda and any(name.startswith("nvidia-") for name in failure.case.cell.needs.absent)


def _provides(package: str, module: str) -> bool:
    top = normalise(module.partition(".")[0])
    stems = (
        package,
        package.removeprefix("python-"),
        package.removeprefix("py"),
        package.removesuffix("-python"),
    )
    return package_for(module) == package or top in stems or package.startswith(f"{top}-")


def _dropped(drift: Drift) -> str:
    return f"the script needs {drift.name}, which was dropped: {drift.reason}. Give it with --with"


def _missing_module(failure: Failure) -> str | None:
    case = failure.case
    for position, raised in enumerate(failure.chain or [Raised("", failure.text)]):
        found = re.search(
            r"No module named '?([\w.]+)|cannot import name '(\w+)' from '([\w.]+)' \(unknown", raised.message
        )
        # An ImportError that was handled is a cause only when what follows is about it.
        if not found or (
            position and not re.search(r"(?i)import|install|requir|depend", failure.text.split("\n")[0])
        ):
            continue
        module = found[1] or f"{found[3]}.{found[2]}"
        top, frame = module.partition(".")[0], innermost(raised.frames)
        if top in STDLIB or any(
            _provides(name, module) for name in (*case.cell.needs.absent, *case.cell.lacks)
        ):
            return None
        if sibling := next((name for name in case.repro.siblings if name in (top, f"{top}.py")), None):
            return (
                f"{sibling} is beside the script but was not copied; add --file {sibling}, or give the folder"
            )
        present = any(root.partition(".")[0] == top for root in failure.ended.owners)
        dropped = [drift for drift in case.lock.drift if drift.kind == "dropped"]
        for drift in dropped:
            if drift.name == package_for(module) or (not present and _provides(drift.name, module)):
                return _dropped(drift)
        if present or any(name.partition("/")[0] in (top, f"{top}.py") for name in case.repro.files):
            return None
        file = frame[0] if frame else ""
        importers = failure.ended.owners.get(file.rpartition("/site-packages/")[2].partition("/")[0], [])
        required = {name for each in case.lock.packages if each.name in importers for name in each.requires}
        if lost := next((drift for drift in dropped if drift.name in required), None):
            return _dropped(lost)  # its modules are unknown, so this may well be one of them
        if frame is None or own_file(file, case.repro.files) or case.cell.needs.freeze.kind == "partial":
            return (
                f"nothing in this environment provides the module {top}; "
                f"add it with --with {package_for(module)}, or with --file if it is the reporter's own"
            )
    return None


def _missing_distribution(failure: Failure) -> str | None:
    if re.search(
        r"PackageNotFoundError|DistributionNotFound|VersionConflict|[Nn]o package metadata", failure.text
    ):
        words = {normalise(word) for word in re.findall(r"[\w.-]+", failure.text)}
        for drift in failure.case.lock.drift:
            if drift.kind == "dropped" and drift.name in words:
                return _dropped(drift)
    return None


def _missing_file(failure: Failure) -> str | None:
    repro, text = failure.case.repro, failure.text
    if not re.search(_NOT_FOUND, text) and "FileNotFoundError" not in text:
        return None
    named = {
        path.removeprefix(f"{WORK}/").removeprefix("./").split("/")[0]
        for path in re.findall(r"[\w./+-]+", text)
    }
    for sibling in repro.siblings:
        if (sibling in named and "." in sibling) or re.search(rf"['\"/]{re.escape(sibling)}['\"/]", text):
            return (
                f"{sibling} is beside the script but was not copied; add --file {sibling}, or give the folder"
            )
    if (
        repro.pasted
        and failure.chain
        and (path := re.search(r"FileNotFoundError: .*?['\"]?([\w./-]+)['\"]?$", text, re.M))
    ):
        return f"the script reads {path[1]}, which the report does not include; add it with --file"
    return None


def _incomplete_paste(failure: Failure) -> str | None:
    repro = failure.case.repro
    if not (repro.pasted and failure.chain):
        return None
    raised = failure.chain[0]
    frame = innermost(raised.frames)
    if raised.type in ("NameError", "SyntaxError", "IndentationError", "TabError") and (
        frame is None or own_file(frame[0], repro.files)
    ):
        return (
            f"the pasted code is incomplete ({raised.type}: {raised.message}); "
            "save it with `reprorun inspect REPORT --write DIR`, mend it and run that folder"
        )
    return None
