import shutil
import subprocess

import pytest

from reprorun.api.nightly_suite import read_entry
from reprorun.history import History
from reprorun.history.suites import enrol_suite
from reprorun.nightly.identity import identify
from reprorun.nightly.suite import read_suite
from tests.support.programs import program


@pytest.fixture
def serial(tmp_path):
    with History(tmp_path / "history") as history:

        def enrol(path):
            suite = read_suite(tmp_path / path)
            return enrol_suite(history, identify(suite, [read_entry(suite, each) for each in suite.entries]))

        yield enrol


@pytest.fixture
def checkout(write):
    def make(folder, remote=None, name="case"):
        write(f"{folder}/repro.py", f"print({name!r})")
        path = write(f"{folder}/reprorun.toml", f'[[repro]]\nname = "{name}"\nscript = "repro.py"').parent
        if remote:
            subprocess.run([program("git"), "init", "-q", path], check=True)
            subprocess.run(["git", "config", "remote.origin.url", remote], cwd=path, check=True)
        return path

    return make


def test_a_move_keeps_the_history_and_a_copy_gets_its_own(serial, checkout, tmp_path):
    first = serial(checkout("a"))
    moved = shutil.move(tmp_path / "a", tmp_path / "b")
    (moved / "repro.py").write_text("edited = True")
    assert serial("b") == first
    assert serial(checkout("c")) != first
    assert serial(shutil.copy(moved / "reprorun.toml", moved / "other.toml")) != first
    assert serial(checkout("b", name="rewritten")) == first


def test_a_new_project_does_not_inherit_from_a_deleted_one(serial, checkout):
    first = serial(folder := checkout("a"))
    shutil.rmtree(folder)
    assert serial(checkout("b", name="other")) != first


def test_clones_of_a_repository_share_its_history(serial, checkout):
    first = serial(checkout("a", "git@example.org:org/lib.git"))
    assert serial(checkout("b", "https://ci:token@example.org/org/lib", "edited")) == first
    assert serial(checkout("b", "https://example.org/org/else", "other")) != first
