"""The error that a user can mend."""


class ResultsError(ValueError):
    """A results folder that cannot be read, or a question that it cannot answer. The message names the cause."""
