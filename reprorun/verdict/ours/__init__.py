"""Tells the failures that our rebuild or our sandbox caused from the script's own."""

from dataclasses import replace

from reprorun.verdict.ours import rebuild, sandbox
from reprorun.verdict.ours.failure import Failure

__all__ = ["Failure", "our_doing"]


def our_doing(failure: Failure) -> str | None:
    """The cause and the next step, when the failure says nothing about the bug."""
    checks = [*sandbox.CHECKS, *(() if failure.reported else rebuild.CHECKS)]
    reason = next(filter(None, (check(failure) for check in checks)), None)
    if reason is None and failure.child and (failure.passes_on or not failure.chain):
        return our_doing(replace(failure, chain=failure.child, child=()))
    return reason
