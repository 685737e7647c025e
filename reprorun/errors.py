"""The failures that are ours or the user's, never the script's. Each message names the next step."""


class ReprorunError(Exception):
    exit_status = 3


class InputError(ReprorunError):
    """Bad usage or unreadable input."""

    exit_status = 2


class SetupError(ReprorunError):
    """A cell, or the engine itself, could not be set up."""


class OutageError(SetupError):
    """The index or the engine did not answer. Trying again may help, so this is never remembered."""
