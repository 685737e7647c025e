"""Runs one command under limits, on Docker or bubblewrap."""

from reprorun.sandbox.choice import ENGINES, open_engine
from reprorun.sandbox.engine import Capabilities, Channel, Engine, Launch
from reprorun.sandbox.supervised import Job, Site, Terminal, Toolkit, run_job

__all__ = [
    "ENGINES",
    "Capabilities",
    "Channel",
    "Engine",
    "Job",
    "Launch",
    "Site",
    "Terminal",
    "Toolkit",
    "open_engine",
    "run_job",
]
