"""Finds this machine's NVIDIA devices, and the parts of their driver that a sandbox needs."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from reprorun.errors import SetupError
from reprorun.sandbox.gpus import QUERY, Device, read_devices

_UNIFIED_MEMORY = "/dev/nvidia-uvm"
_LIBRARIES = r"lib(cuda|cudadebugger|nvcuvid|nvoptix|nvidia-[\w-]+|\w+_nvidia)\.so[\d.]*"
# Where the driver's libraries look for their kernel modules, and for the memory's layout.
_KERNEL_STATE = (
    *("/sys/module/nvidia/initstate", "/sys/module/nvidia_uvm/initstate"),
    *("/sys/devices/system/node", "/sys/devices/system/memory/block_size_bytes"),
)
_ANSWER_SECONDS = 60


def find_devices() -> list[Device]:
    program = shutil.which(QUERY[0])
    if program is None:
        raise SetupError("this machine has no NVIDIA driver (nvidia-smi is not on the PATH)")
    devices = read_devices(_output(program, *QUERY[1:]))
    if not devices:
        return []
    if not os.path.exists(_UNIFIED_MEMORY) and shutil.which("nvidia-modprobe"):
        # The first CUDA program after a boot has this node made, which it cannot do from a sandbox.
        _output("nvidia-modprobe", "--unified-memory", "--create-nvidia-device-file=0")
    folder, known_to_loader = _library_folder(devices[0].gpu.driver)
    files = [str(path) for path in folder.iterdir() if re.fullmatch(_LIBRARIES, path.name) and path.exists()]
    search = {} if known_to_loader else {"LD_LIBRARY_PATH": str(folder)}
    if os.path.dirname(program) not in ("/usr/bin", "/bin"):
        search["PATH"] = os.path.dirname(program)
    for node in (node for device in devices for node in nodes(device)):
        if not os.access(node, os.R_OK | os.W_OK):
            raise SetupError(f"{node} is missing or closed to this user; join its group, or use Docker")
    return [replace(device, mounts=(*files, program), search=search) for device in devices]


def passthrough(device: Device, hidden: Sequence[str]) -> list[str]:
    """The driver's files keep their paths, which ld.so.cache names and Triton looks up there."""
    arguments = [word for node in nodes(device) for word in ("--dev-bind", node, node)]
    for path in device.mounts:
        real = Path(path).parent.resolve()
        if not real.is_relative_to("/usr") or any(map(real.is_relative_to, hidden)):
            arguments += ["--ro-bind", path, path]
    return arguments + [word for path in _KERNEL_STATE for word in ("--ro-bind-try", path, path)]


def nodes(device: Device) -> tuple[str, ...]:
    return f"/dev/nvidia{device.minor}", "/dev/nvidiactl", _UNIFIED_MEMORY


def _library_folder(driver: str) -> tuple[Path, bool]:
    """CUDA toolkits hold stubs and other drivers' libraries under the same name, so the version decides."""
    cached = re.findall(r"=> (/.*)/libcuda\.so\.1$", _output("/sbin/ldconfig", "-p"), re.MULTILINE)
    for folder in (*cached, *os.environ.get("LD_LIBRARY_PATH", "").split(":")):
        library = Path(folder, "libcuda.so.1")
        if library.is_absolute() and library.resolve().name == f"libcuda.so.{driver}":
            return library.parent, folder in cached
    raise SetupError(f"driver {driver} has no libcuda.so.1 here; install it, or add it to LD_LIBRARY_PATH")


def _output(*command: str) -> str:
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_ANSWER_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return done.stdout or done.stderr
