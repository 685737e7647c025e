"""Drives the searches with real probes."""

from reprorun.investigate.bisecting import blame

__all__ = ["blame"]
