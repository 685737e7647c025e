"""What the smallest commands cost, whole process, and the disk that near-identical freezes take."""

from pathlib import Path

from benchmarks.speed.peers import FREEZE, SCRIPT
from benchmarks.speed.timing import REPRORUN, call, median_seconds


def measure(scratch: Path) -> dict[str, float]:
    (scratch / "empty.py").touch()
    empty = (REPRORUN, "matrix", scratch / "empty.py", "--py", "3.12", "--engine", "bwrap")
    median_seconds(3, *empty)
    figures = {
        "--help (s)": median_seconds(21, REPRORUN, "--help"),
        "a warm cell with an empty script, on bubblewrap (s)": median_seconds(21, *empty),
    }
    (scratch / "repro.py").write_text(SCRIPT)
    freezes = []
    for version in ("2.8", "2.9", "2.10", "3.0", "3.1", "3.2", "3.3", "3.4", "3.5", "3.6"):
        freezes += ["--freeze", scratch / f"idna-{version}.txt"]
        freezes[-1].write_text("\n".join(FREEZE.format(version).split()))

    def disk_after(*options: object) -> int:
        for _ in range(2):
            call(REPRORUN, "matrix", scratch / "repro.py", "--py", "3.12", "--engine", "bwrap", *options)
        store = scratch / "home/cache/store"
        return int(call("du", "--total", "-sk", store / "packages", store / "envs").split()[-2])

    one = disk_after(*freezes[:2])
    return figures | {"disk of ten freezes that differ in one pin / of one": disk_after(*freezes) / one}
