import os
import shutil

import pytest

from reprorun.cluster.members import is_closed_to_cells, patience
from reprorun.errors import InputError, SetupError
from tests.support import gpus


@pytest.mark.parametrize(
    ("address", "closed"),
    [
        ("tls://192.0.2.1:8786", True),
        ("tcp://127.0.0.1:8786", True),
        ("tcp://[::1]:8786", True),
        ("tcp://192.0.2.1:8786", False),
        ("tcp://0.0.0.0:8786", False),
        ("tcp://127.0.0.1.example.org:8786", False),
    ],
)
def test_which_addresses_a_cell_cannot_use(address, closed):
    assert is_closed_to_cells(address) is closed
    assert is_closed_to_cells(address, hides_loopback=False) is address.startswith("tls")


def test_a_wait_that_is_no_number(monkeypatch):
    monkeypatch.setenv("REPRORUN_CLUSTER_WAIT", "soon")
    with pytest.raises(InputError, match="seconds"):
        patience()


@pytest.mark.skipif(shutil.which("nvidia-smi") is not None, reason="this machine has an NVIDIA driver")
def test_cells_go_only_to_workers_that_can_run_them(
    own_cluster, worker_homes, matrix, tmp_path, bwrap, monkeypatch
):
    monkeypatch.setenv("REPRORUN_CLUSTER_WAIT", "0")
    with pytest.raises(SetupError, match="the cluster has no worker"):
        matrix(own_cluster, "pass")
    own_cluster.add_worker(worker_homes[0])
    own_cluster.add_worker(os.devnull)
    own_cluster.wait()
    with pytest.raises(SetupError, match=r"no worker can run the cells .*--gpus needs an NVIDIA GPU"):
        matrix(own_cluster, "pass", gpus=True, engine=bwrap)
    driver = gpus.install_driver(tmp_path / "driver", ("Stand-in", "GPU-test-cluster"))
    own_cluster.add_worker(worker_homes[1], "--preload", gpus.__file__, env=driver)
    own_cluster.wait()
    notices = []
    days = ["2024-01-01", "2024-01-02", "2024-01-03", "2024-01-04"]
    run = matrix(own_cluster, "pass", gpus=True, engine=bwrap, as_of=days, tell=notices.append)
    assert [(cell.outcome, cell.platform.gpu.name) for cell in run.cells] == [("pass", "Stand-in")] * 4
    assert any("is left out: /dev/null cannot be used" in notice for notice in notices)
