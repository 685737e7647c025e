import json
import textwrap
from pathlib import Path

import pytest

from reprorun import conda
from reprorun.api.nightly import nightly
from reprorun.home import Home


@pytest.fixture(scope="session")
def listing_once():
    """Every night lists conda-forge's Pythons anew, which takes longer than the rest of a test's night."""
    search, answers = conda.search, {}

    def remembering(home, platform, name):
        key = conda.channel(), name
        return list(answers.get(key) or answers.setdefault(key, search(home, platform, name)))

    return remembering


@pytest.fixture
def own_home(home, any_engine, tmp_path_factory, monkeypatch):
    """A history of its own over the shared store, so that `last` is this test's and nights wait for no other."""
    shared, folder = Home.locate(home), tmp_path_factory.mktemp("own")
    (folder / "cache").symlink_to(shared.cache)
    (folder / "id").write_text(shared.id)
    monkeypatch.setenv("REPRORUN_HOME", str(folder))
    monkeypatch.setenv("REPRORUN_ENGINE", any_engine)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    return Home.locate(folder)


class Project:
    def __init__(self, folder, engine):
        self.folder, self.engine = Path(folder), engine

    def script(self, text, name="repro.py"):
        (self.folder / name).write_text(textwrap.dedent(text))

    def suite(self, *entries, **keys):
        tables = [
            {"name": "case", "script": "repro.py", "python": "3.12"} | each for each in entries or [keys]
        ]
        lines = [
            line
            for table in tables
            for line in ("[[repro]]", *(f"{key} = {json.dumps(value)}" for key, value in table.items()))
        ]
        (self.folder / "reprorun.toml").write_text("\n".join(lines) + "\n")

    def night(self, **options):
        return nightly(self.folder / "reprorun.toml", **{"engine": self.engine} | options)

    def cell(self, **options):
        (cell,) = self.night(**options).cells
        return cell


@pytest.fixture
def project(own_home, any_engine, index, tmp_path, monkeypatch, listing_once):
    monkeypatch.setattr(conda, "search", listing_once)
    made = Project(tmp_path, any_engine)
    made.script("print('fine')")
    made.suite()
    return made
