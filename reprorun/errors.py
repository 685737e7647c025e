"""The failures that are ours or the user's, never the script's. Each message names the next step."""


class ReprorunError(Exception):
    exit_status = 3


class InputError(ReprorunError):
    """Bad usage or unreadable input."""

    exit_status = 2


class SetupError(ReprorunError):
    """A cell, or the engine itself, could not be set up."""


class NoEngineError(SetupError):
    """This machine does not have that engine, or this user may not use it."""


class OutageError(SetupError):
    """The index or the engine did not answer. Trying again may help, so this is never remembered."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class CancelledError(ReprorunError):
    """The run was interrupted while this step was at work."""

    exit_status = 130
