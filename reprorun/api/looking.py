"""Looking back at recorded runs."""

from pathlib import Path

from reprorun.api.arguments import StrPath
from reprorun.history import History
from reprorun.home import Home
from reprorun.model.result import Run, RunSummary

_MAX_FIGURE_BYTES = 32 << 20  # for a whole page


def show(run: str = "last", *, home: StrPath | None = None) -> Run:
    with History(Home.locate(home).history) as history:
        return history.run(run)


def runs(limit: int = 20, *, home: StrPath | None = None) -> list[RunSummary]:
    with History(Home.locate(home).history) as history:
        return history.summaries(limit)


def figures(run: Run) -> dict[int, dict[str, bytes]]:
    """The PNG files that its cells wrote, as far as they are still in the --keep folder."""
    found: dict[int, dict[str, bytes]] = {}
    room = _MAX_FIGURE_BYTES
    for cell in run.cells if run.keep else ():
        for name in cell.kept:
            path = Path(run.keep or "", str(cell.number), name)
            if path.suffix.lower() == ".png" and path.is_file() and path.stat().st_size <= room:
                found.setdefault(cell.number, {})[name] = path.read_bytes()
                room -= path.stat().st_size
    return found
