"""`cache`, and the store's size limit. These use a home of their own, as they empty it."""

import os

import pytest

from tests.support import engines


@pytest.fixture
def own(cli, engine, tmp_path):
    """As `cli`, on one engine and the test's own home."""
    env = {"REPRORUN_HOME": str(tmp_path / "home"), "REPRORUN_ENGINE": engine}
    yield lambda *arguments, **more: cli(*arguments, env=env | more)
    engines.remove_volume(tmp_path / "home")


def test_usage_pruning_eviction_and_clearing(own, index, write):
    def packages():
        items = own("cache", "--format", "json").document["items"]
        return {item["name"].partition("-")[0] for item in items if item["kind"] == "packages"} - {"probe"}

    def use(name, **env):
        assert (
            own("matrix", write("repro.py"), "--py", "3.12", "--with", f"{name}==1.0", **env).returncode == 0
        )

    for name in ("first", "second", "third"):
        index.wheel(name, "1.0", files={f"{name}.bin": os.urandom(4 << 20)})
    for name in ("first", "second", "first"):
        use(name)
    assert packages() == {"first", "second"}
    assert "Removed 0 items" in own("cache", "prune", "--older-than", "1h").stdout

    used = own("cache", "--format", "json").document["bytes"]
    use("third", REPRORUN_STORE_LIMIT=str(used + (2 << 20)))
    assert packages() == {"first", "third"}

    own("cache", "prune", "--max-size", "0")
    assert packages() == set()
    assert own("cache", "clear").returncode == 0
    assert len(own("history", "--format", "json").document["runs"]) == 4
