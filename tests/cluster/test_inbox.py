import pytest

from reprorun.cluster.inbox import Inbox
from reprorun.cluster.messages import Done, Kept
from reprorun.cluster.packing import Unpacker
from reprorun.home import Home
from reprorun.model.cell import Cell, Options
from reprorun.model.lock import Interpreter, Lock, Package, Prefix
from reprorun.model.report import Repro
from reprorun.model.result import CellResult
from reprorun.model.task import Task


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "scratch").mkdir()
    return Inbox(Home.locate(tmp_path / "home"), tmp_path / "scratch", Unpacker(None, None))


@pytest.fixture
def task(tmp_path):
    return Task(1, Repro("repro.py", {}, ()), Cell("3.12"), Options(), str(tmp_path / "kept/1"))


def done(kept=(), lock=None, logs=None):
    return Done(CellResult(1, "3.12.1", "pass", kept=tuple(kept)), lock, {}, logs or {})


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_names_stay_inside_their_folders(inbox, task, tmp_path):
    names = ["../../up", "/rooted", ".git/config", "a\x1b[2Jb", ""]
    for name in names:
        inbox.add("attempt", Kept(1, name, b"data"))
    result = inbox.finish("attempt", task, done(names[:4], logs={"../../out": "x", "gym-1": "log"})).result
    assert result.kept == ("_../_../up", "rooted", "_.git/config", "a_[2Jb")
    assert files(tmp_path) == ["home/cache/logs/gym-1.log", *sorted(f"kept/1/{name}" for name in result.kept)]


def test_a_link_in_the_keep_folder_is_not_followed(inbox, task, tmp_path):
    (tmp_path / "kept/1").mkdir(parents=True)
    (tmp_path / "kept/1/out").symlink_to(tmp_path)
    inbox.add("attempt", Kept(1, "out/file", b"data"))
    assert inbox.finish("attempt", task, done(["out/file"])).result.outcome == "setup-error"
    assert not (tmp_path / "file").exists()


def test_a_lost_attempts_files_are_not_kept(inbox, task, tmp_path):
    for attempt, name, data in (
        ("lost", "a", b"x"),
        ("next", "a", b"1"),
        ("lost", "b", b"x"),
        ("next", "a", b"2"),
    ):
        inbox.add(attempt, Kept(1, name, data))
    inbox.finish("next", task, done(["a"]))
    assert (files(tmp_path / "kept"), (tmp_path / "kept/1/a").read_bytes()) == (["1/a"], b"12")


def test_a_lock_that_names_a_path_is_not_recorded(inbox, task):
    python = Interpreter("3.12.1", "cpython", "cp312", Prefix("python", ()))
    lock = Lock(python, (Package("a", "1", "../a.whl", "https://example.org/a.whl"),))
    finished = inbox.finish("attempt", task, done(lock=lock))
    assert (finished.result.outcome, finished.lock) == ("setup-error", None)
