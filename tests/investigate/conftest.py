import pytest

import reprorun
from tests.conftest import PYTHON


@pytest.fixture
def publish(index):
    """publish("lib", "1.0 2.0", code) adds releases whose module is that code, with `V` as its version."""

    def add(name, versions, code="", **wheel):
        for version in versions.split():
            module = {f"{name}.py": f"V = {version!r}\n{code}\n"}
            index.wheel(name, version, files=module, **wheel)

    return add


@pytest.fixture
def bisect(any_engine, write, index):
    """bisect(script, good, bad): each end is a freeze, on one line."""

    def run(script, good=None, bad=None, **options):
        for role, pins in (("good", good), ("bad", bad)):
            if pins is not None:
                options[role] = write(f"{role}.txt", pins.replace(" ", "\n"))
        if "good_pin" in options:
            options["good"], options["bad"] = options.pop("good_pin"), options.pop("bad_pin")
        return reprorun.bisect(write("repro.py", script), **{"py": PYTHON, "engine": any_engine} | options)

    return run
