"""An engine's NVIDIA devices, and the turns that cells take on them."""

import contextlib
import fcntl
import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from reprorun.errors import CancelledError, SetupError
from reprorun.model.lock import Gpu
from reprorun.once import Once

QUERY = ("nvidia-smi", "-q", "-x")
# Not TMPDIR, which differs between users and between a batch system's jobs.
_LOCKS = "/tmp/reprorun-gpu-"
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Device:
    gpu: Gpu
    minor: str  # as in /dev/nvidia0
    partitioned: bool = False  # by MIG
    mounts: tuple[str, ...] = ()  # the driver's files on this machine, when the engine does not bring them
    search: Mapping[str, str] = field(default_factory=dict)  # a folder to add to PATH or LD_LIBRARY_PATH

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        added = {name: ":".join(filter(None, (env.get(name), last))) for name, last in self.search.items()}
        return {**env, **added}


class Gpus:
    """`find` lists the devices or raises SetupError. It is not called until a cell wants one."""

    def __init__(self, find: Callable[[], Sequence[Device]]) -> None:
        self._find = find
        self._found: Once[list[Device] | str] = Once()
        self._closed = threading.Event()

    def devices(self) -> list[Device]:
        def look() -> list[Device] | str:
            try:
                return usable(self._find(), os.environ)
            except SetupError as error:
                return str(error)

        found = self._found.get(None, look)
        if isinstance(found, str):
            raise SetupError(f"--gpus needs an NVIDIA GPU, and {found}")
        return found

    @contextlib.contextmanager
    def claim(self, stage: Callable[[str], None]) -> Iterator[Device]:
        """Waits for a device that no cell has, whichever runner on this machine started that cell."""
        waited = False
        while not self._closed.is_set():
            for device in self.devices():
                with _locked(device) as free:
                    if free:
                        if waited:
                            stage("running")
                        yield device
                        return
            if not waited:
                stage("waiting for a GPU")
            waited = True
            self._closed.wait(_POLL_SECONDS)
        raise CancelledError

    def close(self) -> None:
        self._closed.set()


@contextlib.contextmanager
def _locked(device: Device) -> Iterator[bool]:
    """A folder, since Linux lets no user open another's file in /tmp with O_CREAT. A dead runner holds nothing."""
    path = _LOCKS + device.gpu.uuid
    with contextlib.suppress(FileExistsError):
        os.mkdir(path)
        os.chmod(path, 0o755)
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            free = True
        except BlockingIOError:
            free = False
        yield free
    finally:
        os.close(descriptor)


def read_devices(answer: str) -> list[Device]:
    """From the output of QUERY, which is a sentence when the driver does not work."""
    from xml.etree import ElementTree

    try:
        log = ElementTree.fromstring(answer[max(0, answer.find("<?xml")) :])
    except ElementTree.ParseError:
        raise SetupError(f"nvidia-smi finds none ({' '.join(answer.split())[:200]})") from None

    def version(*names: str) -> str:
        """Newer drivers use the first name, and add a remark to the second."""
        found = re.search(r"\d+(\.\d+)+", " ".join(log.findtext(name, "") for name in names))
        return found[0] if found else "unknown"

    driver, cuda = version("kmd_version", "driver_version"), version("cuda_umd_version", "cuda_version")
    return [
        Device(
            Gpu(gpu.findtext("product_name", ""), driver, cuda, gpu.findtext("uuid", "")),
            gpu.findtext("minor_number", ""),
            gpu.findtext("mig_mode/current_mig") == "Enabled",
        )
        for gpu in log.findall("gpu")
    ]


def usable(devices: Sequence[Device], env: Mapping[str, str]) -> list[Device]:
    if not devices:
        raise SetupError("nvidia-smi finds none")
    if (wanted := env.get("CUDA_VISIBLE_DEVICES")) is not None:
        # By default CUDA counts from the fastest device, and nvidia-smi by slot.
        numbered = len({device.gpu.name for device in devices}) == 1
        devices = _visible(devices, wanted, numbered or env.get("CUDA_DEVICE_ORDER") == "PCI_BUS_ID")
        if not devices:
            raise SetupError(f"CUDA_VISIBLE_DEVICES={wanted!r} leaves none; unset it, or name a whole device")
    if whole := [device for device in devices if not device.partitioned]:
        return whole
    raise SetupError("those here are split by MIG, while a cell gets a whole device")


def _visible(devices: Sequence[Device], wanted: str, numbered: bool) -> list[Device]:
    """As CUDA reads the list: numbers and beginnings of UUIDs, up to the first that names no one device."""
    chosen: dict[str, Device] = {}
    for word in map(str.strip, wanted.split(",")):
        if word.isdecimal() and not numbered:
            raise SetupError(
                "a number in CUDA_VISIBLE_DEVICES is ambiguous among different models; "
                "give UUIDs, or set CUDA_DEVICE_ORDER=PCI_BUS_ID"
            )
        named = [
            device
            for number, device in enumerate(devices)
            if word == str(number) or (word.startswith("GPU-") and device.gpu.uuid.startswith(word))
        ]
        if len(named) != 1:
            break
        chosen[named[0].gpu.uuid] = named[0]
    return list(chosen.values())
