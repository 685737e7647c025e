import pytest

import reprorun


@pytest.fixture
def plan(any_engine, index, write):
    """plan(freeze, **options) against the test's own index. `.departures` has each name's kind and version."""

    def call(freeze, script="", py="3.12", **options):
        options |= {"freeze": write("freezes/pins.txt", freeze)} if freeze else {}
        (cell,) = reprorun.plan(write("repro.py", script), py=py, engine=any_engine, **options)
        departures = {drift.name: (drift.kind, drift.installed) for drift in cell.drift}
        reasons = {drift.name: drift.reason for drift in cell.drift}
        return type("Planned", (), vars(cell) | {"departures": departures, "why": reasons})

    return call
