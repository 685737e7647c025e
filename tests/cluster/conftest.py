import os
from pathlib import Path

import pytest

import reprorun
from tests.support import engines
from tests.support.cluster import LoopbackCluster
from tests.support.index import LocalIndex


@pytest.fixture(scope="session")
def worker_homes(home):
    homes = [Path(home, "workers", name) for name in "ab"]
    yield homes
    for each in homes:
        engines.remove_volume(each)


@pytest.fixture(scope="session")
def workers_index():
    with LocalIndex() as index:
        index.environment = {"PIP_INDEX_URL": index.url, "PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": "1"}
        index.environment |= {
            "UV_DEFAULT_INDEX": index.url,
            "PIP_EXTRA_INDEX_URL": "",
            "UV_EXTRA_INDEX_URL": "",
        }
        yield index


@pytest.fixture(scope="session")
def cluster(tmp_path_factory, worker_homes, workers_index, any_engine):
    """Two workers, each with its own home, two threads and 1000 MiB."""
    env = workers_index.environment | {"WORKER_SECRET": "of the worker"}
    with LoopbackCluster(tmp_path_factory.mktemp("cluster"), env) as started:
        for home in worker_homes:
            started.add_worker(home, "--memory-limit", "1000MiB")
        started.wait()
        yield started


@pytest.fixture
def own_cluster(tmp_path, workers_index, any_engine):
    """A scheduler with no workers, for a test that harms it."""
    with LoopbackCluster(tmp_path, workers_index.environment) as started:
        yield started


@pytest.fixture
def matrix(any_engine, write):
    """matrix(cluster, script, **options) gives the run."""

    def run(cluster, script, **options):
        options = {"py": "3.12", "engine": any_engine, "cluster": cluster and cluster.address} | options
        return reprorun.matrix(write("repro.py", script), **options)

    return run
