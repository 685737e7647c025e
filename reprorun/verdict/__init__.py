"""An exit, its output and the cell's drift to an outcome and a signature. Nothing here touches anything."""

from reprorun.verdict.case import Case
from reprorun.verdict.judge import combine, judge
from reprorun.verdict.notes import Notes, read_notes

__all__ = ["Case", "Notes", "combine", "judge", "read_notes"]
