"""The exception hierarchy. A message names the offending value and the fix."""


class WordstrataError(Exception):
    """Base class of every error that the user can correct."""


class InputError(WordstrataError):
    """A file, name or setting is invalid."""


class NotFoundError(WordstrataError):
    """A workspace, run, version or word does not exist."""


class ConflictError(WordstrataError):
    """A name is already in use, or a concurrent process has changed the same run."""


class StoreError(WordstrataError):
    """Neo4j cannot be started, reached or used."""
