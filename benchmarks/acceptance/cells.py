"""Scores the cells of each case against its expected.json."""

import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from benchmarks.acceptance.command import reprorun

# Far above what any case needs, but short enough to wait for the one that hangs.
TIMEOUT = "20"


def check(cases: Path, engine: str) -> Iterator[tuple[str, str | None]]:
    for folder in sorted((cases / "cases").iterdir()):
        expected = json.loads((folder / "expected.json").read_text())
        by_freeze = groupby(sorted(expected["cells"], key=lambda c: c["freeze"] or ""), lambda c: c["freeze"])
        for freeze, group in by_freeze:
            wanted = list(group)
            pythons = ",".join(cell["python"] for cell in wanted)
            options = ["--freeze", folder / freeze] if freeze else []
            run = reprorun(
                "matrix", folder / "repro.py", "--py", pythons, "--timeout", TIMEOUT, *options, engine=engine
            )
            for want, got in zip(wanted, run["cells"], strict=True):
                yield f"{folder.name} {want['python']} {freeze or ''}", _mismatch(want, got)
        yield from _check_impossible_pins(folder, expected, engine)


def _mismatch(want: dict, got: dict) -> str | None:
    wrong = [
        f"{key} is {got[key]}, not {want[key]}"
        for key in ("outcome", "exit_code", "error")
        if got[key] != want[key]
    ]
    # A cell that is expected to run must do so on the pins as they are.
    wrong += [
        f"{each['name']} was {each['kind']}" for each in got["drift"] if each["kind"] in ("moved", "dropped")
    ]
    return "; ".join([*wrong, got["reason"] or ""]) if wrong else None


def _check_impossible_pins(folder: Path, expected: dict, engine: str) -> Iterator[tuple[str, str | None]]:
    """Where a plain install fails and no cell is listed, it must still run, and any move must show."""
    listed = {cell["python"] for cell in expected["cells"]}
    for python in sorted(set(expected.get("plain_install_fails", [])) - listed):
        arguments = ("matrix", folder / "repro.py", "--py", python, "--freeze", folder / "freeze.txt")
        (cell,) = reprorun(*arguments, engine=engine)["cells"]
        (exact,) = reprorun(*arguments, "--exact", engine=engine)["cells"]
        moved = any(each["kind"] == "moved" for each in cell["drift"])
        # A pin that stays may meet a real incompatibility with this Python, which is the script's to fail on.
        stays = (
            not any(each["name"] in cell["signature"] for each in cell["drift"])
            if cell["signature"]
            else False
        )
        ran = cell["outcome"] == "pass" or (cell["outcome"] == "fail" and stays)
        right = ran and exact["outcome"] == ("setup-error" if moved else cell["outcome"])
        problem = (
            f"{cell['outcome']} ({cell['signature'] or cell['reason']}), and {exact['outcome']} under --exact"
        )
        yield f"{folder.name} {python} (no plain install)", None if right else problem
