"""Drives the searches with real probes."""

from reprorun.investigate.bisecting import bisect, blame
from reprorun.investigate.lab import Lab, Setup, open_journal
from reprorun.investigate.minimizing import minimize

__all__ = ["Lab", "Setup", "bisect", "blame", "minimize", "open_journal"]
