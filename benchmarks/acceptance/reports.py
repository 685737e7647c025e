"""Takes each pasted report through `matrix`. The expected results are model-labelled, from the reports' own text."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.acceptance.command import reprorun

EXCEPTIONS = {
    "report-code-then-traceback.md": "AttributeError: 'Engine' object has no attribute 'execute'",
    "report-fenced-script.md": "AttributeError: `np.float_` was removed",
    "report-ipython.md": "AttributeError: 'Series' object has no attribute 'iteritems'",
    "report-notebook.ipynb": "AttributeError: module 'PIL.Image' has no attribute 'ANTIALIAS'",
    "report-pytest.md": "AttributeError: 'TestCounter' object has no attribute 'count'",
    "report-python-c.md": "ImportError: cannot import name 'soft_unicode' from 'markupsafe'",
    "report-repl.md": "InvalidVersion: Invalid version: 'nightly'",
    "report-several-files.md": "TypeError: load() missing 1 required positional argument: 'Loader'",
}


def check(cases: Path, engine: str) -> Iterator[tuple[str, str | None]]:
    for path in sorted((cases / "pastes").glob("report-*")):
        if not path.name.endswith(".expected.json"):
            (cell,) = reprorun("matrix", path, engine=engine)["cells"]
            right = cell["outcome"] == "fail" and cell["signature"].startswith(EXCEPTIONS.get(path.name, ""))
            problem = (
                f"{cell['outcome']}, reproduced {cell['reproduced']}: {cell['signature'] or cell['reason']}"
            )
            yield path.name, None if right and cell["reproduced"] is not False else problem
