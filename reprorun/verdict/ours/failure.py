"""A failure, and the evidence of what it died of."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from reprorun.model.exit import Exit
from reprorun.model.result import Outcome
from reprorun.verdict.case import Case
from reprorun.verdict.notes import Raised

# These come from a program's own logic, whatever words their messages hold.
_LOGIC = ("AssertionError", "AttributeError", "IndexError", "KeyError", "NameError", "TypeError")
_LAST_LINES = 4


@dataclass(frozen=True)
class Failure:
    case: Case
    ended: Exit
    outcome: Outcome
    chain: Sequence[Raised]
    child: Sequence[Raised]  # the last exception that ended a Python child
    reported: bool  # it is the failure that the report or --expect describes

    @property
    def passes_on(self) -> bool:
        return bool(self.chain) and self.chain[0].type == "CalledProcessError"

    @cached_property
    def last_words(self) -> str:
        """The end of standard error, before any traceback or crash dump of the script's own."""
        text = self.ended.stderr.text.partition("Fatal Python error: ")[0]
        text = text.rpartition("Traceback (most recent call last):")[0] if self.passes_on else text
        return "\n".join(text.strip().splitlines()[-_LAST_LINES:])

    @cached_property
    def text(self) -> str:
        """What it died of. Earlier output, or any before a crash or a hang, may be of troubles that it got over."""
        lines = [f"{raised.type}: {raised.message}" for raised in self.chain if raised.type not in _LOGIC]
        if self.passes_on:
            lines.append(self.chain[0].output or self.last_words)
        return "\n".join(lines) if self.chain or self.outcome != "fail" else self.last_words
