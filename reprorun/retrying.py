"""Second tries for infrastructure. A script is never retried."""

from collections.abc import Callable
from typing import TypeVar

from reprorun.errors import OutageError

T = TypeVar("T")

ATTEMPTS = 5
_LONGEST_WAIT = 30


def patiently(action: Callable[[], T]) -> T:
    """Repeats `action` with growing pauses while it raises OutageError."""
    try:
        return action()
    except OutageError as error:
        pending: list[OutageError] = [error]
    import tenacity  # only now, as start-up time counts

    backoff = tenacity.wait_exponential(multiplier=0.25) + tenacity.wait_random(0, 0.25)

    def attempt() -> T:
        if pending:
            raise pending.pop()
        return action()

    def wait(state: tenacity.RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        asked = error.retry_after if isinstance(error, OutageError) else 0
        return min(_LONGEST_WAIT, max(asked, backoff(state)))

    retry = tenacity.retry_if_exception_type(OutageError)
    return tenacity.Retrying(
        retry=retry, wait=wait, stop=tenacity.stop_after_attempt(ATTEMPTS), reraise=True
    )(attempt)
