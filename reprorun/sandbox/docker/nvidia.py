"""Asks the daemon for NVIDIA devices. Its Container Toolkit adds the driver's libraries and nvidia-smi."""

from collections.abc import Callable

from docker.types import DeviceRequest

from reprorun.errors import SetupError
from reprorun.model.lock import Gpu
from reprorun.sandbox.engine import Channel, Launch
from reprorun.sandbox.gpus import QUERY, Device, read_devices

_EVERY_DEVICE = Device(Gpu("", "", "", ""), "")
_ADVICE = "it needs the driver and the NVIDIA Container Toolkit on its machine"


def device_requests(device: Device | None) -> list[DeviceRequest] | None:
    """No driver is named, so that the daemon picks one by capability, as for `docker run --gpus`."""
    if device is None:
        return None
    if device is _EVERY_DEVICE:
        return [DeviceRequest(count=-1, capabilities=[["gpu"]])]
    return [DeviceRequest(device_ids=[device.gpu.uuid], capabilities=[["gpu"]])]


def environment(device: Device | None) -> dict[str, str]:
    """Where NVIDIA's runtime is the default, a CUDA base image would otherwise give every cell every device."""
    return {} if device else {"NVIDIA_VISIBLE_DEVICES": "void"}


def find_devices(start: Callable[[Launch], Channel]) -> list[Device]:
    """The daemon may be on another machine, so only a container can tell."""
    try:
        channel = start(Launch(QUERY, device=_EVERY_DEVICE))
    except SetupError as error:
        raise SetupError(f"the daemon offers none ({error}); {_ADVICE}") from None
    answer = b"".join(iter(lambda: channel.receive(1 << 16), b"")).decode(errors="replace")
    complaint = " ".join(channel.close().split())[-200:]
    if not answer:
        raise SetupError(f"the daemon passes none through ({complaint}); {_ADVICE}")
    return read_devices(answer)
