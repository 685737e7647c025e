"""Looking back at recorded runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from reprorun.api.arguments import StrPath
from reprorun.history import History
from reprorun.home import Home
from reprorun.model.result import CellResult, Run, RunSummary

if TYPE_CHECKING:
    from reprorun.model.night import Night, Timeline

_MAX_FIGURE_BYTES = 32 << 20  # for a whole page


def show(run: str = "last", *, home: StrPath | None = None) -> Run:
    with History(Home.locate(home).history) as history:
        return history.run(run)


def runs(limit: int = 20, *, home: StrPath | None = None) -> list[RunSummary]:
    with History(Home.locate(home).history) as history:
        return history.summaries(limit)


def night(run: Run, *, home: StrPath | None = None) -> "Night | None":
    """The report of a nightly run. None for any other run."""
    if run.kind != "nightly":
        return None
    from reprorun.history.nights import read_night

    with History(Home.locate(home).history) as history:
        return read_night(history, run)


def timelines(
    name: str, cell: int | None = None, limit: int = 20, *, home: StrPath | None = None
) -> "list[Timeline]":
    """Each cell of the repro with this name over time; or, with a number, that cell of the run with this name."""
    from reprorun.nightly.timelines import read_timelines

    with History(Home.locate(home).history) as history:
        return read_timelines(history, name, cell, limit)


def figures(run: Run) -> dict[int, dict[str, bytes]]:
    return kept_figures(run.cells, run.keep)


def kept_figures(cells: Sequence[CellResult], keep: str | None) -> dict[int, dict[str, bytes]]:
    """The PNG files that the cells wrote, as far as they are still in the --keep folder."""
    found: dict[int, dict[str, bytes]] = {}
    room = _MAX_FIGURE_BYTES
    for cell in cells if keep else ():
        for name in cell.kept:
            path = Path(keep or "", str(cell.number), name)
            if path.suffix.lower() == ".png" and path.is_file() and path.stat().st_size <= room:
                found.setdefault(cell.number, {})[name] = path.read_bytes()
                room -= path.stat().st_size
    return found
