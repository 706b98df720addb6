class Error(Exception):
    """Tracefin cannot answer. The text is its own message."""


class UsageError(Error):
    """The query or an argument is wrong."""


class DoesNotFit(Error):
    """The work needs more memory than is free."""


class ProgramError(Error):
    """The program `tracefin` is missing, is of another release, or has ended."""


class TraceWarning(UserWarning):
    """Something is missing from an answer, such as lost events, or a file of a batch."""
