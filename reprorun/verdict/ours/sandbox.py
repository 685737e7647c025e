"""Failures for want of something that the sandbox does not give."""

import re

from reprorun.guest.layout import MAX_PROCESSES
from reprorun.verdict.ours.failure import Failure

_NO_ROUTE = (
    r"Temporary failure in name resolution|Name or service not known|Network is unreachable|"
    r"Could not resolve host|No address associated with hostname|NameResolutionError|dns error"
)
_ABOUT_THE_NETWORK = (
    r"(?i)connect|download|offline|internet|network|urlopen|\bfetch|https?://|\bhost\b|\bhub\b"
)
_NO_GPU = r"no NVIDIA driver|libcuda\.so.*cannot open|No CUDA GPUs|cudaErrorInsufficientDriver"
_NO_DISPLAY = r"no \$DISPLAY|could not connect to display|Qt platform plugin \"xcb\"|Cannot connect to \"None"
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


def _limits(failure: Failure) -> str | None:
    ended, text = failure.ended, failure.text
    if ("No space left on device" in text and "/dev/full" not in text) or (
        ended.disk_full and not ended.stopped
    ):
        return f"the script filled its {failure.case.memory // 2 >> 20} MiB of disk; raise --memory"
    if ended.hit_process_limit and (ended.stopped or re.search(r"temporarily unavailable|new thread", text)):
        return f"the script met the sandbox's limit of {MAX_PROCESSES} processes and threads; have it start fewer"
    if "Read-only file system" in text:
        return (
            "the script wrote outside its folder, home and /tmp, which is all that the sandbox lets it change"
        )
    if "EOFError: EOF when reading a line" in text and not failure.reported:
        return "the script asks for input, and a cell has none; run it in `reprorun shell`, or take the question out"
    return None


def _network(failure: Failure) -> str | None:
    ended = failure.ended
    if failure.case.options.network or ended.tried_network is False:
        return None
    # A library may replace the socket's error with its own, or print it and retry until the time is up.
    gave_up = not failure.chain and failure.outcome in ("fail", "timeout")
    said = ended.stderr.text[-2000:] + ended.stdout.text[-2000:] if gave_up else failure.text
    hinted = ended.tried_network and (failure.passes_on or re.search(_ABOUT_THE_NETWORK, said))
    if hinted or re.search(_NO_ROUTE, said):
        return "the script needs the network, which is off by default; allow it with --network"
    return None


def _install(failure: Failure, package: str) -> str:
    with_docker = (
        "" if failure.case.installs_apt else "install it on this machine, or use --engine docker and "
    )
    return f"{with_docker}add it with --apt {package}"


def _devices(failure: Failure) -> str | None:
    if re.search(_NO_GPU, failure.text):
        if not failure.case.options.gpus:
            return "the script needs a GPU; pass one through with --gpus"
        if not failure.reported and "CUDA_VISIBLE_DEVICES" not in failure.case.cell.env:
            return "CUDA could not use the cell's one GPU; check that the driver is new enough for these packages"
    if re.search(
        _NO_DISPLAY, failure.last_words if failure.outcome == "abort" else failure.text
    ):  # Qt aborts
        return "the script needs a display, and the sandbox has none; try --env QT_QPA_PLATFORM=offscreen"
    return None


def _libraries(failure: Failure) -> str | None:
    text = failure.text
    found = re.search(r"(?<![\w./+-])([\w.+-]+\.so[\d.]*): cannot open shared object file", text)
    if found and not _comes_in_a_wheel(failure, found[1]):
        guess = re.sub(r"\.so\.?(\d*).*", r"\1", found[1]).lower()
        return f"the system library {found[1]} is missing; {_install(failure, _APT_PACKAGES.get(found[1], guess))}"
    if old := re.search(r"version `((?:GLIBC|GLIBCXX|CXXABI)_[\d.]+)' not found", text):
        return f"the system's C library is too old for {old[1]}; use Docker with a newer REPRORUN_BASE_IMAGE"
    if "unsupported locale setting" in text and not failure.reported:
        return f"the locale is missing; {_install(failure, 'locales-all')}"
    return None


def _comes_in_a_wheel(failure: Failure, library: str) -> bool:
    """A wheel that lacks a library of its own has a bug, and CUDA's may have been taken out on purpose."""
    taken_out = any(name.startswith("nvidia-") for name in failure.case.cell.needs.absent)
    return bool(re.search(r"-[0-9a-f]{8}[.-]", library)) or (
        taken_out and library.startswith(("libcu", "libn"))
    )


def _programs(failure: Failure) -> str | None:
    frames = failure.chain[0].frames if failure.chain else ()
    if frames and frames[-1][1] == "_execute_child":
        found = re.search(r"No such file or directory: '([^'/]+)'", failure.text)
    else:
        found = re.search(r"(?m)sh: (?:line )?(?:\d+: )?([\w.+-]+): (?:command )?not found$", failure.text)
    if not found or failure.reported:
        return None
    known = found[1] in ("pip", "pip3") or any(drift.name == found[1] for drift in failure.case.lock.drift)
    fix = f"add it with --with {found[1].removesuffix('3')}" if known else _install(failure, found[1])
    return f"the program {found[1]} is missing; {fix}"


CHECKS = (_limits, _network, _devices, _libraries, _programs)
