"""Runs one command under limits, on Docker or bubblewrap."""

from reprorun.sandbox.choice import ENGINES, open_engine
from reprorun.sandbox.engine import Capabilities, Channel, Engine, Launch
from reprorun.sandbox.supervised import Gate, Job, Site, Stage, Terminal, Toolkit, run_job

__all__ = [
    "ENGINES",
    "Capabilities",
    "Channel",
    "Engine",
    "Gate",
    "Job",
    "Launch",
    "Site",
    "Stage",
    "Terminal",
    "Toolkit",
    "open_engine",
    "run_job",
]
