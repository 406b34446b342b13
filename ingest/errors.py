"""The errors of readers that their callers handle."""

from wordstrata.core.errors import InputError


class EmptySourceError(InputError):
    """A source is well formed, but has no selected row. As an increment, it changes nothing."""
