"""Expands axes into cells, makes each one's environment, and runs them side by side."""

from reprorun.runner.axes import Axes, expand
from reprorun.runner.executor import Executor, Watcher
from reprorun.runner.local import Runner

__all__ = ["Axes", "Executor", "Runner", "Watcher", "expand"]
