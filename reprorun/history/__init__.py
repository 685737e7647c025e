"""Every run, in SQLite."""

from reprorun.history.database import FORMAT_VERSION
from reprorun.history.runs import History, Recipe

__all__ = ["FORMAT_VERSION", "History", "Recipe"]
