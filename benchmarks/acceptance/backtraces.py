"""Scores --backtrace: each crash that a package causes must be laid at that package's door."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.acceptance.command import reprorun


def check(cases: Path, engine: str) -> Iterator[tuple[str, str | None]]:
    for folder in sorted((cases / "cases").iterdir()):
        expected = json.loads((folder / "expected.json").read_text())
        for want in expected["cells"]:
            if want["outcome"] in ("segfault", "abort") and want["freeze"] and expected.get("culprits"):
                options = ("--py", want["python"], "--freeze", folder / want["freeze"], "--backtrace")
                (cell,) = reprorun("matrix", folder / "repro.py", *options, engine=engine)["cells"]
                yield folder.name, _mismatch(cell, want, expected["culprits"])


def _mismatch(cell: dict, want: dict, culprits: list[str]) -> str | None:
    if (cell["outcome"], cell["exit_code"]) != (want["outcome"], want["exit_code"]):
        return f"the outcome is {cell['outcome']} ({cell['reason'] or cell['exit_code']})"
    if not cell["backtrace"]:
        return " ".join(cell["notes"])
    package = cell["backtrace"]["package"]
    return None if package in culprits else f"it points at {package}"
