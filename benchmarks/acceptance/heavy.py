"""The two real freezes, whole. This takes about 25 GB, so it stays out of CI. Times mean most on an empty home."""

import os
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from benchmarks.acceptance.command import reprorun
from reprorun import sources
from tests.support.engines import remove_volume

Row = tuple[str, str | None]


def check(cases: Path, engine: str) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        yield from _imitation(cases / "reports", engine, Path(scratch))
        yield from _ray(cases / "reports/ray-two-freezes.txt", engine, Path(scratch))


def _timed(*arguments: object, engine: str) -> tuple[list[dict], float]:
    started = time.monotonic()
    return reprorun(*arguments, engine=engine)["cells"], time.monotonic() - started


def _within(name: str, seconds: float, limit: float) -> Row:
    return f"{name} in {seconds:.1f} s", None if seconds <= limit else f"the target is {limit:.1f} s"


def _passed(name: str, cell: dict) -> Row:
    return name, None if cell[
        "outcome"
    ] == "pass" else f"{cell['outcome']}: {cell['signature'] or cell['reason']}"


def _installed(name: str, cell: dict, entries: tuple, least: int) -> Iterator[Row]:
    count = sum(entry.name in cell["packages"] for entry in entries)
    yield f"{name}: {count} of {len(entries)} installed", None if count >= least else f"the target is {least}"
    drifted = {each["name"] for each in cell["drift"]}
    silent = [e.name for e in entries if e.name not in drifted and cell["packages"].get(e.name) != e.version]
    yield f"{name}: every entry is as pinned or in drift", ", ".join(silent) or None


def _imitation(reports: Path, engine: str, scratch: Path) -> Iterator[Row]:
    report, scripts = reports / "imitation-segfault.txt", reports / "imitation-offline"
    plan = ("plan", report, "--py", "3.11.8")
    yield _within("plan of 363 entries", _timed(*plan, engine=engine)[1], 15)
    yield _within("the same plan again", _timed(*plan, engine=engine)[1], 1)

    save = ("matrix", scripts / "save.py", "--freeze", report, "--py", "3.8", "--keep", scratch)
    (saved,), seconds = _timed(*save, engine=engine)
    yield _passed("save.py on 3.8", saved)
    load = (
        "matrix",
        scripts / "load.py",
        "--freeze",
        report,
        "--py",
        "3.8,3.11.8",
        "--file",
        scratch / "1/policy.zip",
    )
    (old, new), more = _timed(*load, engine=engine)
    yield _within(f"save.py ({seconds:.0f} s) and load.py", seconds + more, 300)
    yield _passed("load.py on 3.8", old)
    yield _passed("load.py on 3.11.8", new)
    counts = [sum("Could not deserialize" in warning for warning in cell["warnings"]) for cell in (old, new)]
    yield "three deserialisation warnings, on 3.11.8 only", None if counts == [0, 3] else str(counts)
    entries = sources.load_freezes(str(report))[0].entries
    yield from _installed("imitation on 3.11.8", new, entries, 345)
    moved = [
        d
        for d in new["drift"]
        if d["kind"] == "moved" and not re.search("no wheel|other Pythons", d["reason"])
    ]
    yield "every pin with a wheel is exact", ", ".join(each["name"] for each in moved) or None

    _timed(*load, engine=engine)  # the second use compiles bytecode
    cells, seconds = _timed(*load, engine=engine)
    yield _within(
        "a warm repeat, beyond the script's own time", seconds - max(c["seconds"] for c in cells), 1.5
    )

    yield from _imitation_as_pasted(report, engine)

    with patch.dict(os.environ, REPRORUN_HOME=str(scratch / "empty")):
        cells, seconds = _timed(*load, "--only-needed", engine=engine)
        remove_volume(scratch / "empty")
    yield _within("load.py with --only-needed, on an empty store,", seconds, 90)
    yield from (_passed(f"load.py with --only-needed on {cell['python']}", cell) for cell in cells)


def _imitation_as_pasted(report: Path, engine: str) -> Iterator[Row]:
    (cell,), _ = _timed("matrix", report, engine=engine)
    asks = cell["outcome"] == "setup-error" and "--network" in cell["reason"]
    yield (
        "the report as pasted asks for --network",
        None if asks else f"{cell['outcome']}: {cell['signature']}",
    )


def _ray(report: Path, engine: str, scratch: Path) -> Iterator[Row]:
    script = scratch / "lightning_import.py"
    script.write_text("import pytorch_lightning\n")
    cells, seconds = _timed("matrix", script, "--freeze", report, "--py", "3.7", engine=engine)
    for cell, freeze in zip(cells, sources.load_freezes(str(report)), strict=True):
        yield _passed(
            f"Ray's {freeze.label} freeze imports pytorch_lightning ({seconds:.0f} s for both)", cell
        )
        yield from _installed(f"Ray's {freeze.label} freeze", cell, freeze.entries, 395)
