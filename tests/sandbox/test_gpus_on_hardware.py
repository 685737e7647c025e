"""Whole cells on a real NVIDIA device. Skipped on a machine that has none."""

import itertools
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import reprorun

pytestmark = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="this machine has no NVIDIA driver")

# The driver compiles the PTX, so this needs its JIT libraries as well as the device.
SQUARES = '''
    import ctypes, time
    from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p

    PTX = b"""
    .version 7.0
    .target sm_75
    .address_size 64
    .visible .entry square(.param .u64 out) {
        .reg .u32 %n, %s;
        .reg .u64 %a, %o;
        ld.param.u64 %a, [out];
        mov.u32 %n, %tid.x;
        mul.lo.u32 %s, %n, %n;
        mul.wide.u32 %o, %n, 4;
        add.u64 %a, %a, %o;
        st.u32 [%a], %s;
        ret;
    }"""
    started, cuda = time.time(), ctypes.CDLL("libcuda.so.1")

    def call(name, *arguments):
        status = getattr(cuda, name)(*arguments)
        assert status == 0, f"{name} gave {status}"

    count, context, module, kernel, out = c_int(), c_void_p(), c_void_p(), c_void_p(), c_uint64()
    call("cuInit", 0)
    call("cuDeviceGetCount", byref(count))
    call("cuDevicePrimaryCtxRetain", byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoadData", byref(module), PTX)
    call("cuModuleGetFunction", byref(kernel), module, b"square")
    call("cuMemAlloc_v2", byref(out), c_size_t(20))
    call("cuLaunchKernel", kernel, 1, 1, 1, 5, 1, 1, 0, None, (c_void_p * 1)(ctypes.addressof(out)), None)
    squares = (c_int * 5)()
    call("cuMemcpyDtoH_v2", squares, out, c_size_t(20))
    print(count.value, list(squares))
    print(started, time.time())
'''


def query(fields):
    command = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def test_a_kernel_runs_and_the_device_is_recorded(run):
    cell = run(SQUARES, gpus=True)
    assert (cell.outcome, cell.stdout.splitlines()[:1]) == ("pass", ["1 [0, 1, 4, 9, 16]"]), cell
    gpu = cell.platform.gpu
    assert f"{gpu.name}, {gpu.driver}, {gpu.uuid}" in query("name,driver_version,uuid")


def test_nvidia_smi_lists_the_cells_device_alone(run):
    cell = run("import subprocess; subprocess.run(['nvidia-smi', '-L'], check=True)", gpus=True)
    (line,) = cell.stdout.splitlines()
    assert cell.platform.gpu.uuid in line


def test_a_cell_without_gpus_sees_no_device(run):
    cell = run("import glob; print(glob.glob('/dev/nvidia*'))")
    assert (cell.stdout, cell.platform.gpu) == ("[]\n", None)
    assert run(SQUARES).outcome != "pass"


def test_two_runners_take_turns_on_one_device(engine, write, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", query("uuid")[0])
    options = {"py": "3.12", "engine": engine, "gpus": True, "env": {"N": ["1", "2", "3"]}, "jobs": 3}
    script = write("squares.py", SQUARES)
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(reprorun.matrix, script, **options) for _ in range(2)]
    cells = [cell for each in runs for cell in each.result().cells]
    assert [cell.outcome for cell in cells] == ["pass"] * 6
    spans = sorted(tuple(map(float, cell.stdout.splitlines()[1].split())) for cell in cells)
    assert all(earlier[1] < later[0] for earlier, later in itertools.pairwise(spans))
