"""Tells the good environment from the bad one."""

from collections.abc import Callable, Sequence

from reprorun.api.arguments import StrPath, read_freezes
from reprorun.errors import InputError
from reprorun.model.report import Freeze


def with_role(freezes: Sequence[Freeze], role: str, source: StrPath) -> Freeze:
    """A file's only environment, or of several the one that its words give this role."""
    fitting = [freeze for freeze in freezes if freeze.role == role or len(freezes) == 1]
    if len(fitting) != 1:
        labels = ", ".join(str(freeze.label) for freeze in freezes)
        raise InputError(
            f"{source} does not say which of its environments ({labels}) is the {role} one; split it"
        )
    return fitting[0]


def unread_lines(freeze: Freeze) -> list[str]:
    return [
        f"Line {each.number} of {freeze.label} was not read: {each.text!r}" for each in freeze.unread[:20]
    ]


def read_pair(good: StrPath, bad: StrPath | None, tell: Callable[[str], None]) -> tuple[Freeze, Freeze]:
    first = read_freezes(good)
    second = first if bad is None else read_freezes(bad)
    for freeze in first if bad is None else (*first, *second):
        for notice in unread_lines(freeze):
            tell(notice)
    if bad is None and len(first) == 1:
        raise InputError(f"{good} holds one environment; give a second file to compare it with")
    if bad is None and len(first) == 2 and not any(freeze.role for freeze in first):
        tell("The report does not say which environment works, so the first is taken as the good one.")
        return first[0], first[1]
    return with_role(first, "good", good), with_role(second, "bad", bad or good)
