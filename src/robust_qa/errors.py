"""The errors that end with one sentence instead of a traceback."""


class UserError(Exception):
    """A mistake in the user's files or settings. The message names the cause and the remedy."""


class DivergedError(UserError):
    """Training left the finite numbers, so this run has no result. Other runs can go on."""
