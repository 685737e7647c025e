"""Whole runs, on a scheduler and two workers that stay well."""

import itertools
import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from reprorun.cluster import Cluster, client
from reprorun.errors import InputError, SetupError
from reprorun.history import History
from reprorun.home import Home
from reprorun.model.task import Task
from tests.support.index import make_wheel
from tests.support.programs import program

BACKEND = """
    import shutil
    def build_wheel(folder, config_settings=None, metadata_directory=None):
        return shutil.copy("mine-2.0-py3-none-any.whl", folder).rpartition("/")[2]
"""


def test_results_and_kept_files_reach_a_client_with_no_engine(
    cluster, cli, write, tmp_path, home, any_engine
):
    write(
        "repro.py",
        """
        import os
        os.mkdir("out")
        open("out/big", "wb").write(open("data.bin", "rb").read() * 2)
        open("empty", "w").close()
        assert os.environ["N"] == "1"
        """,
    )
    data = os.urandom(1_500_000)
    (tmp_path / "data.bin").write_bytes(data)
    with Cluster(Home.locate(home), cluster.address, any_engine) as warm:  # spares the new client a download
        warm.interpreters.find("3.12")
    for kind in ("pythons", "interpreters"):
        shutil.copytree(Home.locate(home).path(kind, ""), tmp_path / "client/cache" / kind)
    env = {"REPRORUN_HOME": str(tmp_path / "client"), "PATH": "", "DOCKER_HOST": f"unix://{tmp_path}/none"}
    options = ["--py", "3.12", "--env", "N=1", "--env", "N=2", "--file", "data.bin", "--keep", "kept"]
    options += ["--engine", any_engine, "--cluster", cluster.file, "--format", "json"]
    done = cli("matrix", "repro.py", *options, env=env)
    assert (done.returncode, [cell["outcome"] for cell in done.document["cells"]]) == (1, ["pass", "fail"])
    assert sorted(done.document["cells"][1]["kept"]) == ["empty", "out/big"]
    assert (tmp_path / "kept/2/out/big").read_bytes() == data * 2
    assert (tmp_path / "kept/1/empty").read_bytes() == b""
    assert cli("show", "last", "--format", "json", env=env).document["cells"] == done.document["cells"]
    assert not (tmp_path / "client/cache/store").exists()


def test_cells_of_one_environment_stay_on_one_worker(cluster, matrix, workers_index):
    versions = ["1", "2", "3", "4"]
    for version in versions:
        workers_index.wheel("together", version, files={"together.py": f"# {version} {os.urandom(8).hex()}"})
    run = matrix(
        cluster, "import together", with_=[f"together=={v}" for v in versions], env={"N": list("abc")}
    )
    assert [cell.outcome for cell in run.cells] == ["pass"] * 12
    fetched = [name for name in workers_index.downloads() if name.startswith("together")]
    assert sorted(fetched) == [f"together-{version}-py3-none-any.whl" for version in versions]


def test_the_clients_own_packages_travel_and_their_locks_run_again(
    cluster, matrix, write, tmp_path, home, workers_index, any_engine
):
    system = 'requires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
    project = write("mine/pyproject.toml", f'[project]\nname = "mine"\n[build-system]\n{system}').parent
    write("mine/backend.py", BACKEND)
    for folder, (name, data) in (
        (project, make_wheel("mine", "2.0")),
        (tmp_path, make_wheel("loose", "3.0")),
    ):
        (folder / name).write_bytes(data)
    git = [program("git"), "-C", project, "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    given = [project, tmp_path / "loose-3.0-py3-none-any.whl", workers_index.wheel("far", "4.0")]
    script = "import mine, loose, far; print(mine.__version__, loose.__version__, far.__version__)"

    def hide(step):
        """On loopback, a worker could otherwise read the project in place."""
        if step.stage != "waiting":
            shutil.rmtree(project, ignore_errors=True)

    run = matrix(cluster, script, with_=given, watch=hide)
    (cell,) = run.cells
    assert (cell.stdout, cell.reason) == ("2.0 3.0 4.0\n", None)
    assert any("with a clean tree" in note for note in cell.notes)
    with History(Home.locate(home).history) as history:
        recipe = history.recipe(run.id, 1)
    assert not [package.url for package in recipe.lock.packages if "/workers/" in package.url]
    task = Task(1, recipe.repro, recipe.cell, recipe.options, lock=recipe.lock)
    with Cluster(Home.locate(home), cluster.address, any_engine) as executor:
        (again,) = executor.run([task])
    assert (again.result.stdout, again.lock) == (cell.stdout, recipe.lock)


@pytest.mark.slow
def test_a_night_reruns_its_new_failure_on_the_cluster(
    cluster, cli, write, workers_index, tmp_path, any_engine
):
    write("check.py", "import moving; assert moving.__version__ == '1'")
    write(
        "reprorun.toml",
        '[[repro]]\nname = "a"\nscript = "check.py"\npython = ["3.12"]\nrequirements = ["moving"]',
    )

    def night(version):
        workers_index.wheel("moving", version)
        options = [
            "--cluster",
            cluster.address,
            "--format",
            "json",
            "--blame-time",
            "0",
            "--engine",
            any_engine,
        ]
        done = cli("nightly", *options, env={"REPRORUN_HOME": str(tmp_path / "client")})
        (cell,) = done.document["cells"]
        return done.returncode, cell["bucket"], cell["packages"]

    assert night("1") == (0, None, {"moving": "1"})
    assert night("2") == (1, "FAILED", {"moving": "2"})
    assert not (tmp_path / "client/cache/store").exists()


def test_a_failed_builds_log_is_on_the_client(cluster, matrix, workers_index, cli):
    workers_index.sdist("unbuildable", "1.0", setup=f"raise RuntimeError('no good {os.urandom(4).hex()}')")
    (cell,) = matrix(cluster, "import unbuildable", with_="unbuildable==1.0").cells
    assert cell.outcome == "setup-error"
    assert "no good" in cli("cache", "log", cell.reason.split("cache log ")[1].split("`")[0]).stdout


def test_a_cell_reaches_neither_the_scheduler_nor_the_workers_settings(cluster, matrix):
    script = """
        import os, socket, sys
        print([name for name in os.environ if name.startswith(("DASK", "WORKER", "PIP_", "REPRORUN_HOME"))])
        print(os.path.exists(sys.argv[1]), socket.socket().connect_ex(("127.0.0.1", int(sys.argv[2]))) != 0)
    """
    (cell,) = matrix(cluster, script, args=[str(cluster.file), cluster.address.rpartition(":")[2]]).cells
    assert cell.stdout == "[]\nFalse True\n"


def test_cells_share_a_workers_memory_and_an_oom_is_confirmed_alone(cluster, matrix):
    script = """
        import os, time
        started, disk = time.time(), os.statvfs("/tmp")
        limit, wanted = 2 * disk.f_blocks * disk.f_frsize >> 20, int(os.environ["MIB"])
        held = b"x" * (wanted << 20)
        time.sleep(60 if wanted > limit else 0.3)
        print(limit, started, time.time())
    """
    cells = matrix(cluster, script, env={"MIB": ["1", "550", "2", "3"]}, jobs=2).cells
    limits, starts, ends = zip(*(map(float, cell.stdout.split()) for cell in cells), strict=True)
    assert limits == (450, 900, 450, 450)
    assert all(ends[other] < starts[1] or ends[1] < starts[other] for other in (0, 2, 3))


def test_two_runs_take_turns_on_a_worker(own_cluster, worker_homes, any_engine, matrix, home):
    own_cluster.add_worker(worker_homes[0], threads=4)
    run = matrix(own_cluster, "import time; print(time.time()); time.sleep(0.3); print(time.time())")
    with History(Home.locate(home).history) as history:
        recipe = history.recipe(run.id, 1)

    def span(executor):
        (finished,) = executor.run([Task(1, recipe.repro, recipe.cell, recipe.options)])
        return tuple(map(float, finished.result.stdout.split()))

    with (
        Cluster(Home.locate(home), own_cluster.address, any_engine) as executor,
        ThreadPoolExecutor() as pool,
    ):
        spans = sorted(pool.map(span, [executor] * 3))
    assert all(earlier[1] < later[0] for earlier, later in itertools.pairwise(spans))


def test_a_workers_refusal_of_the_input_is_the_runs(cluster, matrix, bwrap):
    with pytest.raises(InputError, match="--apt needs"):
        matrix(cluster, "pass", apt="libgl1", engine=bwrap)


def test_network_is_refused_where_a_cell_could_reach_the_scheduler(cluster, matrix, monkeypatch):
    monkeypatch.setattr(client, "is_closed_to_cells", lambda _: False)  # a test listens on loopback alone
    with pytest.raises(InputError, match="would let a script reach the scheduler"):
        matrix(cluster, "pass", network=True)


@pytest.mark.parametrize("address", ["", "scheduler.json", "tcp://127.0.0.1", "smoke://127.0.0.1:1"])
def test_what_is_no_address_is_refused(address, home):
    with pytest.raises(InputError, match="tls://host:8786"):
        Cluster(Home.locate(home), address)


def test_a_scheduler_that_does_not_answer(home, monkeypatch):
    monkeypatch.setattr(client, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(SetupError, match="no scheduler answers at"):
            Cluster(Home.locate(home), f"127.0.0.1:{unused.getsockname()[1]}")


def test_without_the_extra_it_says_what_to_install(write, home):
    start = "import sys; sys.modules['distributed'] = None; from reprorun.cli import main; main()"
    command = [sys.executable, "-c", start, "matrix", write("repro.py", "pass"), "--cluster", "127.0.0.1:1"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "pip install 'reprorun[dask]'" in done.stderr
