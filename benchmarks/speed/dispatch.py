"""What a cluster adds to a cell: the same warm matrix, one cell at a time, here and on one worker on loopback."""

import statistics
import time
from datetime import date, timedelta
from pathlib import Path

import reprorun
from tests.support.cluster import LoopbackCluster

CELLS = 40
ROUNDS = 5
SHAPES = {
    "sharing one batch": {"env": {"N": [str(number) for number in range(CELLS)]}},
    "each in a batch of its own": {"as_of": [date(2024, 1, 1) + timedelta(days) for days in range(CELLS)]},
}


def measure(scratch: Path) -> dict[str, float]:
    script, home = scratch / "repro.py", scratch / "home"
    script.write_text("pass\n")

    def seconds(**options) -> float:
        started = time.perf_counter()
        run = reprorun.matrix(script, py="3.12", engine="bwrap", jobs=1, home=home, **options)
        assert run.exit_status == 0, run.cells
        return time.perf_counter() - started

    figures = {}
    with LoopbackCluster(scratch) as cluster:
        cluster.add_worker(home, threads=1)
        cluster.wait()
        for shape, axes in SHAPES.items():
            # The first round fills the store. Connecting counts, and importing Dask does not.
            added = [seconds(cluster=cluster.address, **axes) - seconds(**axes) for _ in range(ROUNDS + 1)][
                1:
            ]
            figures[f"dispatch, {CELLS} cells {shape} (ms a cell)"] = 1000 * statistics.median(added) / CELLS
    return figures
