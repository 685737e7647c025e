"""Runs during which workers, the scheduler or the client go away."""

import os
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from reprorun.history import History
from reprorun.home import Home
from tests.support.cluster import LoopbackCluster
from tests.support.processes import marked, wait_for

SLOW = "import os, time; time.sleep(0.3); open('n', 'w').write(os.environ['N'])"


def after(count, action):
    """A watcher that acts once, when so many cells are done. It notes which cells start."""

    def watch(step):
        if step.stage == "running":
            watch.started.append(step.number)
        if step.result:
            watch.done.append(step.number)
            if len(watch.done) == count:
                action()

    watch.started, watch.done = [], []
    return watch


def end(process, number=signal.SIGKILL):
    process.send_signal(number)
    process.wait()


@pytest.mark.parametrize("how", [signal.SIGKILL, pytest.param(signal.SIGTERM, marks=pytest.mark.slow)])
def test_a_lost_workers_cells_move_to_one_that_joins_later(own_cluster, worker_homes, matrix, tmp_path, how):
    first = own_cluster.add_worker(worker_homes[0], threads=1)

    def swap():
        end(first, how)
        own_cluster.add_worker(worker_homes[1])

    watch = after(2, swap)
    run = matrix(own_cluster, SLOW, env={"N": list("12345")}, keep=tmp_path / "kept", watch=watch)
    assert [cell.outcome for cell in run.cells] == ["pass"] * 5
    assert sorted(watch.done) == [1, 2, 3, 4, 5]
    assert watch.started.count(1) == 1
    assert [(tmp_path / f"kept/{n}/n").read_text() for n in "12345"] == list("12345")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lost", "reason"), [("worker", "has no worker"), ("scheduler", "stopped answering")]
)
def test_what_cannot_run_any_more_is_a_setup_error(
    own_cluster, worker_homes, matrix, monkeypatch, lost, reason
):
    worker = own_cluster.add_worker(worker_homes[0], threads=1)
    own_cluster.wait()
    monkeypatch.setenv("REPRORUN_CLUSTER_WAIT", "1")
    watch = after(1, lambda: end(worker if lost == "worker" else own_cluster.scheduler))
    run = matrix(own_cluster, SLOW, env={"N": list("1234")}, watch=watch)
    assert (run.cells[0].outcome, run.cells[3].outcome, run.exit_status) == ("pass", "setup-error", 3)
    assert reason in run.cells[3].reason


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_workers_sandboxes_end_with_the_client(cluster, write, any_engine, how):
    marker = os.urandom(8).hex()
    script = write("repro.py", "import time; time.sleep(600)")
    options = [
        "--py",
        "3.12",
        "--engine",
        any_engine,
        "--env",
        "N=1",
        "--env",
        "N=2",
        "--env",
        "N=3",
        "-j",
        "2",
    ]
    command = [sys.executable, "-m", "reprorun", "matrix", script, *options, "--cluster", cluster.address]
    with subprocess.Popen([*command, "--", marker], stderr=subprocess.PIPE, text=True) as client:
        wait_for(lambda: len(marked(marker)) == 2)
        client.send_signal(how)
        complaint = client.communicate()[1]
    if how == signal.SIGINT:
        assert (client.returncode, marked(marker)) == (130, [])
        assert "Traceback" not in complaint
    wait_for(lambda: not marked(marker))


@pytest.mark.slow
def test_forty_cells_give_the_local_table_also_when_a_worker_is_killed(
    own_cluster, worker_homes, workers_index, matrix, monkeypatch, home
):
    for version in "12345":
        workers_index.wheel("forty", version)
    for name, value in workers_index.environment.items():
        monkeypatch.setenv(name, value)
    script = """
        import ctypes, os, time, warnings, forty
        time.sleep(0.2)
        n = int(os.environ["N"]) + int(forty.__version__)
        print(n)
        if n % 7 == 0:
            ctypes.string_at(0)
        if n % 3 == 0:
            warnings.warn("three")
        assert n % 4
    """
    axes = {"with_": [f"forty=={version}" for version in "12345"], "env": {"N": list("12345678")}}

    def table(run):
        with History(Home.locate(home).history) as history:
            assert history.run(run.id).cells == run.cells
        return [replace(cell, seconds=0, stderr="", stack=None) for cell in run.cells]

    local = table(matrix(None, script, **axes))
    assert (len(local), {cell.outcome for cell in local}) == (40, {"pass", "fail", "segfault"})
    workers = [own_cluster.add_worker(each) for each in worker_homes]
    own_cluster.wait()
    assert table(matrix(own_cluster, script, **axes)) == local
    watch = after(12, lambda: end(workers[0]))
    assert table(matrix(own_cluster, script, watch=watch, **axes)) == local
    assert sorted(watch.done) == list(range(1, 41))


@pytest.mark.slow
def test_tls(tmp_path, worker_homes, any_engine, cli, write):
    def settings(name):
        """As the manual makes them."""
        key, certificate = tmp_path / f"{name}.key", tmp_path / f"{name}.pem"
        request = ["req", "-x509", "-newkey", "rsa:3072", "-nodes", "-days", "365", "-subj", "/CN=reprorun"]
        subprocess.run(
            ["openssl", *request, "-keyout", key, "-out", certificate], check=True, capture_output=True
        )
        roles = {
            f"{role}__{part}": path
            for role in ("SCHEDULER", "WORKER", "CLIENT")
            for part, path in (("KEY", key), ("CERT", certificate))
        }
        files = {
            f"DASK_DISTRIBUTED__COMM__TLS__{k}": str(v) for k, v in (roles | {"CA_FILE": certificate}).items()
        }
        return files | {"DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True"}

    ours, anothers = settings("ours"), settings("anothers")
    write("repro.py", f"import os; print(os.path.exists({str(tmp_path / 'ours.key')!r}))")
    with LoopbackCluster(tmp_path, ours, "tls") as cluster:
        cluster.add_worker(worker_homes[0])
        cluster.wait()
        command = [
            "matrix",
            "repro.py",
            "--py",
            "3.12",
            "--engine",
            any_engine,
            "--format",
            "json",
            "--cluster",
        ]
        assert cli(*command, cluster.address, env=ours).document["cells"][0]["stdout"] == "False\n"
        for address, env in ((cluster.address, {}), (cluster.address, anothers), (cluster.address[6:], {})):
            refused = cli(*command, address, env=env)
            assert (refused.returncode, refused.stderr.count("\n")) == (3, 1), refused.stderr
            assert "TLS" in refused.stderr
