"""The state of this machine: what works, and what uses its disk."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Item:
    kind: str
    name: str
    bytes: int
    used: float  # when last, in seconds since 1970


@dataclass(frozen=True)
class Finding:
    subject: str
    state: Literal["ok", "limited", "unusable"]
    detail: str  # with the way to mend it, when it is not ok
