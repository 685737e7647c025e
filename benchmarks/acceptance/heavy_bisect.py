"""Bisects two whole freezes of about 6 GB each."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.acceptance.bisects import mismatch
from benchmarks.acceptance.command import reprorun

MOST_RUNS = 10


def check(cases: Path, engine: str) -> Iterator[tuple[str, str | None]]:
    report = cases / "reports/ray-two-freezes.txt"
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "load.py")
        script.write_text('import yaml\n\nyaml.load("a: 1")\n')
        result = reprorun("bisect", script, "--good", report, "--bad", report, "--py", "3.7", engine=engine)
    problem = mismatch(result, {"pyyaml": {"role": "cause", "first_bad": "6.0"}})
    too_many = f"it took {result['runs']} runs, more than {MOST_RUNS}" if result["runs"] > MOST_RUNS else None
    yield f"{report.name} in {result['runs']} runs", problem or too_many
