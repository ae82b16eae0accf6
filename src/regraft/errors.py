"""The one kind of error that users see."""


class RegraftError(Exception):
    """The job cannot be done. The message is one plain sentence: the cause, and what to do about it."""
