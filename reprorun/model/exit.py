"""How a command in a sandbox ended, as its supervisor reports it."""

from dataclasses import dataclass, field
from typing import Literal

from reprorun.model.lock import Gpu


@dataclass(frozen=True)
class Output:
    text: str = ""  # head and tail when capped
    matched: bool = False  # --expect, in the whole stream
    warning_lines: tuple[str, ...] = ()  # from the part that was left out


@dataclass(frozen=True)
class Exit:
    status: int | None = None  # the exit code, or minus the signal that was really observed
    problem: str = ""  # why there is no verdict to be had
    stale: bool = False  # nothing ran: the store does not hold the environment
    stopped: Literal["timeout", "memory", "processes"] | None = None  # by the supervisor
    kernel_kill: Literal["limit", "host"] | None = None  # of any process, for whose lack of memory
    self_signalled: bool | None = None  # the cell sent its script KILL, TERM or HUP; None when unknown
    hit_process_limit: bool = False
    disk_full: bool = False
    tried_network: bool | None = False  # None when the kernel does not count
    seconds: float = 0
    stdout: Output = Output()
    stderr: Output = Output()
    notes: str = ""  # the probe's lines
    stacks: str = ""  # at a timeout
    owners: dict[str, list[str]] = field(default_factory=dict)  # packages, by name in site-packages
    damaged: tuple[str, ...] = ()  # store entries
    unkept: int = 0  # links, special files and what exceeded the limits
    kept: tuple[str, ...] = ()
    gpu: Gpu | None = None
