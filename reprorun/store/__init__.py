"""A lock to a ready environment, and commands run in it."""

from reprorun.store.contents import Contents
from reprorun.store.store import Store

__all__ = ["Contents", "Store"]
