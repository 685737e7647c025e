"""Times the product, beside its peers where it has any: python -m benchmarks.speed [PART ...]. Run it alone."""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

PARTS = ("peers", "startup", "scale", "bisecting", "classifying", "dispatch")

# With this set, as on many build machines, every Python program here would look three times slower.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
for part in sys.argv[1:] or PARTS:
    print(f"\n{part}", flush=True)
    with tempfile.TemporaryDirectory(prefix="reprorun-bench-") as scratch:
        os.environ["REPRORUN_HOME"] = f"{scratch}/home"
        figures = import_module(f"benchmarks.speed.{part}").measure(Path(scratch))
    for name, value in figures.items():
        print(f"  {name:<66} {value:9.3f}", flush=True)
