"""The errors of a single query-string argument, which the error page offers to correct."""

from wordstrata.core.errors import InputError, NotFoundError


class InvalidArgumentError(InputError):
    """An argument's value is malformed or out of range.

    Parameters
    ----------
    message
        The error message.
    argument
        The argument's name, such as `step`.
    """

    def __init__(self, message: str, argument: str) -> None:
        super().__init__(message)
        self.argument = argument


class UnresolvedArgumentError(NotFoundError):
    """An argument's value is not a stored word, run or version.

    Parameters
    ----------
    message
        The message that the command line gives for the same value.
    argument
        The argument's name, such as `word` or `at`.
    suggestions
        Similar values that do exist.
    """

    def __init__(self, message: str, argument: str, suggestions: list[str]) -> None:
        super().__init__(message)
        self.argument = argument
        self.suggestions = suggestions
