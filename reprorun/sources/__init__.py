"""A path, folder, issue URL or standard input to a Report or a Repro."""

from reprorun.sources.freezes import load_freezes
from reprorun.sources.load import load_report, load_repro
from reprorun.sources.saved import write_report

__all__ = ["load_freezes", "load_report", "load_repro", "write_report"]
