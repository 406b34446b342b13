"""The results of managing versions, files and the server."""

from dataclasses import dataclass, field
from pathlib import Path

from wordstrata.rendering.html import HtmlReprMixin
lazy from wordstrata.graphstore.versions import VersionProblem


@dataclass(frozen=True, kw_only=True)
class Tagged(HtmlReprMixin):
    """The result of `Workspace.tag` and `Workspace.untag`.

    Attributes
    ----------
    tag
        The tag's name.
    ref
        The version that the tag points to, or None if it was removed.
    previous
        The version that the tag pointed to before, or None if it is new.
    """

    tag: str
    ref: str | None
    previous: str | None


@dataclass(frozen=True, kw_only=True)
class Removal(HtmlReprMixin):
    """The result of `Workspace.delete` and `Workspace.prune`.

    Attributes
    ----------
    runs
        The runs, edits and modalities that were deleted entirely.
    versions
        The references of the deleted versions.
    tags
        The user's tags that were deleted with their versions.
    descendants
        The remaining runs that were derived from a deleted version.
    """

    runs: list[str]
    versions: list[str]
    tags: list[str]
    descendants: list[str]


@dataclass(frozen=True, kw_only=True)
class Backup(HtmlReprMixin):
    """The result of `Workspace.backup` and `Workspace.restore`.

    Attributes
    ----------
    path
        The backup file.
    runs
        The names of the runs in it.
    versions
        The number of versions in it.
    modified
        The versions that had been modified in place. The backup holds their modified content.
    """

    path: Path
    runs: list[str]
    versions: int
    modified: list[str]


@dataclass(frozen=True, kw_only=True)
class Exported(HtmlReprMixin):
    """The result of `Workspace.export`.

    Attributes
    ----------
    ref
        The exact reference of the exported version.
    path
        The file that was written.
    words, dimensions
        The numbers of the version's words and dimensions.
    pending_edits
        The `word`, `word2` and `kind` of each of its edits that its edges do not yet satisfy.
    """

    ref: str
    path: Path
    words: int
    dimensions: int
    pending_edits: list[dict[str, str]] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Verified(HtmlReprMixin):
    """The result of `Workspace.verify`.

    Attributes
    ----------
    versions
        The number of versions that were checked.
    problems
        The `ref` and `problem` of each version that differs from its published content.
    """

    versions: int
    problems: list[VersionProblem]


@dataclass(frozen=True, kw_only=True)
class ServerStatus(HtmlReprMixin):
    """The result of `Workspace.server_start`, `server_stop`, `server_status` and `server_reclaim`.

    Attributes
    ----------
    running
        Whether the server accepts connections.
    uri
        The server's Bolt URI, or None for a local server that is not running.
    username
        The login name, or None for a remote server without authentication.
    workspace
        The workspace directory, or None for a remote server.
    browser
        The URL of Neo4j Browser, if the local server serves it.
    reclaiming
        Whether the local server has yet to free the space of deleted versions.
    """

    running: bool
    uri: str | None
    username: str | None
    workspace: Path | None
    browser: str | None = None
    reclaiming: bool = False
