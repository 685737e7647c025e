"""All of --gpus that needs no device. A stand-in takes the driver's place."""

import itertools
import os
import shutil
import subprocess
import sys
import threading

import pytest

import reprorun
from reprorun.errors import CancelledError, SetupError
from reprorun.sandbox.bwrap import nvidia
from reprorun.sandbox.gpus import Gpus, read_devices, usable
from tests.support import gpus as stand_in

THREE = read_devices(stand_in.listing(("H100", "GPU-aa11"), ("H100", "GPU-aa22"), ("H100", "GPU-bb33")))
without_driver = pytest.mark.skipif(shutil.which("nvidia-smi") is not None, reason="there is a real driver")


def minors(devices):
    return "".join(device.minor for device in devices)


@pytest.fixture
def uuids(monkeypatch):
    """Two that no other test locks."""
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    made = [f"GPU-{os.urandom(8).hex()}" for _ in range(2)]
    yield made
    for uuid in made:
        shutil.rmtree(f"/tmp/reprorun-gpu-{uuid}", ignore_errors=True)


@pytest.fixture
def driver(uuids, tmp_path, monkeypatch):
    folder = tmp_path / "driver"
    for name, value in stand_in.install_driver(folder, *(("Stand-in", uuid) for uuid in uuids)).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(nvidia, "nodes", lambda _: stand_in.NODES)
    return folder


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ("2,0", "20"),
        ("1, 1", "1"),
        ("0,-1,2", "0"),
        ("0,7,1", "0"),
        ("GPU-bb,GPU-aa2", "21"),
        ("2,GPU-aa", "2"),
    ],
)
def test_cuda_visible_devices_is_read_as_cuda_reads_it(wanted, expected):
    assert minors(usable(THREE, {"CUDA_VISIBLE_DEVICES": wanted})) == expected


@pytest.mark.parametrize("wanted", ["", "-1", "NoDevFiles", "MIG-1234"])
def test_cuda_visible_devices_can_leave_none(wanted):
    with pytest.raises(SetupError, match="leaves none"):
        usable(THREE, {"CUDA_VISIBLE_DEVICES": wanted})


def test_numbers_among_different_models_need_an_order():
    mixed = read_devices(stand_in.listing(("T4", "GPU-a"), ("H100", "GPU-b")))
    with pytest.raises(SetupError, match="ambiguous"):
        usable(mixed, {"CUDA_VISIBLE_DEVICES": "0"})
    assert minors(usable(mixed, {"CUDA_VISIBLE_DEVICES": "1", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"})) == "1"


def test_a_split_device_is_left_out():
    devices = read_devices(stand_in.listing(("A100", "GPU-a", "Enabled"), ("A100", "GPU-b")))
    assert minors(usable(devices, {})) == "1"
    with pytest.raises(SetupError, match="MIG"):
        usable(devices[:1], {})


def test_a_newer_drivers_names_for_its_versions():
    newer = "<kmd_version>610.43.03</kmd_version><cuda_version>13.3 [Deprecated; gone in 14.0]</cuda_version>"
    (device,) = read_devices(f"<nvidia_smi_log>{newer}<gpu/></nvidia_smi_log>")
    assert (device.gpu.driver, device.gpu.cuda) == ("610.43.03", "13.3")


def test_a_device_that_cuda_cannot_use_is_not_the_scripts_failure(bwrap, driver, write):
    script = write("repro.py", "raise RuntimeError('No CUDA GPUs are available')")
    env = {"CUDA_VISIBLE_DEVICES": [None, ""]}
    cells = reprorun.matrix(script, py="3.12", engine=bwrap, gpus=True, env=env).cells
    assert [cell.outcome for cell in cells] == ["setup-error", "fail"]


def test_a_broken_driver_is_quoted():
    with pytest.raises(SetupError, match="version mismatch"):
        read_devices("Failed to initialize NVML: Driver/library version mismatch\n")


def test_a_device_that_another_process_holds_is_free_once_it_dies(uuids):
    listing = stand_in.listing(("H100", uuids[0]))
    holder = (
        "import sys; from reprorun.sandbox.gpus import *\n"
        "with Gpus(lambda: read_devices(sys.argv[1])).claim(print): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", holder, listing], **pipes) as other:
        other.stdout.readline()
        stages = []
        with Gpus(lambda: read_devices(listing)).claim(lambda name: (stages.append(name), other.kill())):
            assert stages == ["waiting for a GPU", "running"]


def test_an_interrupt_ends_the_wait(uuids):
    gpus = Gpus(lambda: read_devices(stand_in.listing(("H100", uuids[0]))))
    with gpus.claim(print), pytest.raises(CancelledError):
        gpus.claim(lambda _: threading.Thread(target=gpus.close).start()).__enter__()


@without_driver
def test_with_no_device_it_refuses_in_one_line(engine, cli, write):
    done = cli("matrix", write("repro.py", "pass"), "--gpus", "--engine", engine)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (3, "", 1)
    assert "--gpus needs an NVIDIA GPU" in done.stderr


def test_each_device_has_one_cell_at_a_time(bwrap, driver, uuids, write):
    script = write("repro.py", "import time; print(time.time()); time.sleep(0.2); print(time.time())")
    cells = reprorun.matrix(script, py="3.12", engine=bwrap, gpus=True, env={"N": list("1234")}, jobs=4).cells
    for uuid in uuids:
        spans = sorted(tuple(map(float, c.stdout.split())) for c in cells if c.platform.gpu.uuid == uuid)
        assert spans
        assert all(earlier[1] < later[0] for earlier, later in itertools.pairwise(spans))


def test_a_cell_gets_the_drivers_files_alone_and_the_device_is_shown(bwrap, driver, write, cli):
    script = write(
        "repro.py",
        """
        import os, shutil
        own, folder = os.environ["LD_LIBRARY_PATH"].split(":")
        print(own, sorted(os.listdir(folder)), shutil.which("nvidia-smi") == f"{folder}/nvidia-smi")
        """,
    )
    run = reprorun.matrix(script, py="3.12", engine=bwrap, gpus=True, env="LD_LIBRARY_PATH=/work")
    assert (
        run.cells[0].stdout
        == f"/work {['libcuda.so.1', f'libcuda.so.{stand_in.DRIVER}', 'nvidia-smi']} True\n"
    )
    for format in ("table", "markdown", "html"):
        shown = " ".join(cli("show", run.id, "--format", format).stdout.split())
        assert f"GPU: Stand-in, driver {stand_in.DRIVER}" in shown


def test_another_drivers_library_is_not_taken(driver):
    (driver / f"libcuda.so.{stand_in.DRIVER}").rename(driver / "libcuda.so.470.1")
    (driver / "libcuda.so.1").unlink()
    (driver / "libcuda.so.1").symlink_to("libcuda.so.470.1")
    with pytest.raises(SetupError, match=r"has no libcuda\.so\.1"):
        nvidia.find_devices()
