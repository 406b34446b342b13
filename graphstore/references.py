"""Validate names, and resolve references such as `base/visual@0` to versions."""

import re
from contextlib import suppress

from wordstrata.core.constants import INPUT_RUN, JOINT_GRAPH, RunStatus
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.text import format_truncated_list
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.runs import find_run
from wordstrata.graphstore.tags import list_tags
from wordstrata.graphstore.versions import Version, list_versions

_NAME_REGEX = "[A-Za-z0-9_-]{1,100}"
_REFERENCE_PATTERN = re.compile(
    rf"({_NAME_REGEX}(?:/{_NAME_REGEX})?)(?:@([0-9]{{1,9}})|~([0-9]{{1,9}}))?"
)
_MAX_SUGGESTED_TAGS = 8


def validate_name(name: str, kind: str) -> None:
    """Check that a name can be part of a reference.

    Parameters
    ----------
    name
        The name to check.
    kind
        What it names, for the message: "run", "tag" or "modality".

    Raises
    ------
    InputError
        If `name` is too long, has an invalid character, or is reserved.
    """
    if not isinstance(name, str) or not re.fullmatch(_NAME_REGEX, name):
        raise InputError(
            f"{name!r} is not a valid {kind} name. Use 1 to 100 characters from A-Z, a-z, 0-9, _ "
            "and -."
        )
    if name in (INPUT_RUN, JOINT_GRAPH):
        raise InputError(f"{name!r} is reserved. Choose another {kind} name.")


def find_version(database: Database, reference: str) -> Version | None:
    """Look up the version that a reference denotes.

    Parameters
    ----------
    database
        The store.
    reference
        A tag, optionally followed by `@<iteration>` or `~<iterations back>`. From a graph's first
        version, `~` continues at the version that was edited, or from which its run continues.

    Returns
    -------
    Version or None
        None if the tag does not exist, unless `reference` is the exact one of a version.

    Raises
    ------
    InputError
        If `reference` is malformed.
    NotFoundError
        If the tag exists, but its graph has no version at that iteration.
    """
    if not (match := _REFERENCE_PATTERN.fullmatch(str(reference))):
        raise InputError(
            f"{reference!r} is not a reference. Examples are base, base/visual, base/visual@0, "
            "base/joint~1 and input/text."
        )
    tag, iteration, offset = match.groups()
    rows = database.read_rows(
        "resolve_reference",
        tag=tag,
        iteration=None if iteration is None else int(iteration),
        offset=int(offset or 0),
    )
    if not rows:
        return None
    if properties := rows[0]["properties"]:
        return Version.from_properties(properties)
    tagged_ref = rows[0]["tagged_ref"]
    if offset and (version := _find_earlier_version(database, tagged_ref, int(offset))):
        return version
    raise NotFoundError(
        f"There is no {reference}: {tag} goes from @0 to {tagged_ref}, except for any pruned "
        "versions."
    )


def resolve_reference(database: Database, reference: str) -> Version:
    """Return the version that a reference denotes.

    Parameters
    ----------
    database
        The store.
    reference
        A tag, optionally followed by `@<iteration>` or `~<iterations back>`.

    Returns
    -------
    Version
        The published version.

    Raises
    ------
    InputError
        If `reference` is malformed.
    NotFoundError
        If there is no such version. The message suggests existing references.
    """
    if version := find_version(database, reference):
        return version
    raise NotFoundError(f"There is no {reference}. {_suggest_alternatives(database, reference)}")


def find_version_by_hash(database: Database, ref: str, content_hash: str) -> Version | None:
    """Look up a version that a run recorded.

    Parameters
    ----------
    database
        The store.
    ref
        The version's exact reference.
    content_hash
        Its hash, which is compared because a reference can be reused after a deletion.

    Returns
    -------
    Version or None
        None if that version was deleted.
    """
    with suppress(NotFoundError):
        if (version := find_version(database, ref)) and version.hash == content_hash:
            return version
    return None


def get_head_versions(database: Database, run: str) -> dict[str, Version]:
    """Return the current version of each graph of `run`, by graph name."""
    return {
        tag.partition("/")[2]: resolve_reference(database, ref)
        for tag, ref in list_tags(database).items()
        if tag.startswith(f"{run}/")
    }


def get_sibling_versions(database: Database, version: Version) -> dict[str, Version]:
    """Return the state of a run's graphs at the time when one of its versions was published.

    Parameters
    ----------
    database
        The store.
    version
        A version of a trained run.

    Returns
    -------
    dict
        `version` and the versions of the other graphs, by graph name. The joint graph is
        included only if `version` is one of its versions.

    Raises
    ------
    NotFoundError
        If a sibling was pruned.
    """
    siblings = get_head_versions(database, version.run)
    if version.graph != JOINT_GRAPH:
        siblings = {
            graph: resolve_reference(database, f"{head.run}/{graph}@{version.iteration}")
            if head.run == version.run
            else head
            for graph, head in siblings.items()
            if graph != JOINT_GRAPH
        }
    return siblings | {version.graph: version}


def list_refs_up_to(database: Database, reference: str) -> list[str]:
    """Return the exact references of a graph's versions, oldest first, ending at `reference`."""
    last_version = resolve_reference(database, reference)
    return [
        version.ref
        for version in list_versions(database, last_version.run)
        if version.graph == last_version.graph and version.iteration <= last_version.iteration
    ]


def _find_earlier_version(database: Database, ref: str, offset: int) -> Version | None:
    """Return the version `offset` first parents before `ref`, across runs and edits."""
    graph_tag, _, iteration = ref.partition("@")
    if offset <= int(iteration):
        with suppress(NotFoundError):
            return find_version(database, f"{graph_tag}@{int(iteration) - offset}")
    elif rows := database.read_rows("read_previous_ref", ref=f"{graph_tag}@0"):
        return _find_earlier_version(database, rows[0]["ref"], offset - int(iteration) - 1)
    return None


def _suggest_alternatives(database: Database, reference: str) -> str:
    """Return the advice for a `reference` whose tag does not exist."""
    run_name = re.split("[/@~]", reference)[0]
    tags = list_tags(database)
    if (run := find_run(database, run_name)) and run.status == RunStatus.RUNNING:
        return f"The run is unfinished; if it was interrupted, use `wordstrata resume {run_name}`."
    if not tags:
        return "The workspace is empty; start with `wordstrata ingest`."
    graph_tags = [tag for tag in tags if tag.startswith(f"{run_name}/")]
    top_level_tags = [tag for tag in tags if "/" not in tag or tag.startswith(f"{INPUT_RUN}/")]
    listing = format_truncated_list(graph_tags or top_level_tags, _MAX_SUGGESTED_TAGS)
    return f"Existing references: {listing}. `wordstrata log` lists every version."
