"""Create runs, and publish drafts as versions in one short transaction."""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from wordstrata.core.constants import JOINT_GRAPH, RunStatus
from wordstrata.core.errors import ConflictError
from wordstrata.core.records import Graph, VersionContent
from wordstrata.core.user_weights import hash_user_weights
from wordstrata.graphstore.database import Database, Transaction
from wordstrata.graphstore.draft_writer import OwnershipLostError
from wordstrata.graphstore.provenance import get_software_version
from wordstrata.graphstore.reclamation import delete_abandoned_drafts
from wordstrata.graphstore.runs import RunRecord, read_run
from wordstrata.graphstore.tags import assert_name_available
from wordstrata.graphstore.versions import Version, encode_problems

_OWNER_TOKEN_BYTES = 16


def begin_run(
    database: Database,
    run: RunRecord,
    input_versions: Mapping[str, Version],
    start_versions: Mapping[str, Version],
) -> RunRecord:
    """Create a run that the calling process owns.

    Parameters
    ----------
    database
        The store.
    run
        The new run.
    input_versions
        The version that it uses for each modality.
    start_versions
        The version from which each of its graphs continues.

    Returns
    -------
    RunRecord
        `run` with a new `owner_token`, to pass to `publish_step`.

    Raises
    ------
    ConflictError
        If the name is taken, or one of the versions was deleted.
    """
    owned_run = replace(run, owner_token=secrets.token_hex(_OWNER_TOKEN_BYTES))
    database.execute_locked_write(
        lambda transaction: create_run(transaction, owned_run, input_versions, start_versions)
    )
    return owned_run


def take_over_run(database: Database, name: str) -> RunRecord:
    """Take ownership of an unfinished run, so that its previous owner can publish nothing more.

    The previous owner's drafts are deleted.

    Parameters
    ----------
    database
        The store.
    name
        The run's name.

    Returns
    -------
    RunRecord
        The run's current state, with a new `owner_token` unless it is complete.

    Raises
    ------
    OwnershipLostError
        If the run was deleted.
    """

    def replace_owner_token(transaction: Transaction) -> RunRecord:
        if not (stored_run := read_run(transaction, name)):
            raise OwnershipLostError
        if stored_run.status != RunStatus.RUNNING:
            return stored_run
        owner_token = secrets.token_hex(_OWNER_TOKEN_BYTES)
        transaction.run_statement("update_run", name=name, properties={"owner": owner_token})
        return replace(stored_run, owner_token=owner_token)

    run = database.execute_locked_write(replace_owner_token)
    delete_abandoned_drafts(database, run=name)
    return run


def publish_step(
    database: Database,
    run: RunRecord,
    draft_ids: Mapping[str, int],
    contents: Mapping[str, VersionContent],
    parents: Mapping[str, list[Version]],
    *,
    skipped_step_count: int,
    is_last_step: bool,
) -> dict[str, Version]:
    """Publish a step's drafts. Its versions, tags and checkpoint become visible atomically.

    Parameters
    ----------
    database
        The store.
    run
        The run, with the caller's `owner_token`.
    draft_ids, contents, parents
        The written draft, the content and the parent versions of each new version, by graph name.
    skipped_step_count
        The number of steps immediately before this one that were not stored.
    is_last_step
        Whether to mark the run complete.

    Returns
    -------
    dict
        The new versions, by graph name.

    Raises
    ------
    OwnershipLostError
        If another process has taken over or deleted the run.
    """
    completion = {"status": RunStatus.COMPLETE.value, "owner": None} if is_last_step else {}
    versions = {}
    for name, content in contents.items():
        previous_iterations = [
            parent.iteration
            for parent in parents[name]
            if (parent.run, parent.graph) == (run.name, name)
        ]
        iteration = max(previous_iterations, default=-1) + skipped_step_count + 1
        versions[name] = build_version(draft_ids[name], run.name, name, iteration, content.graph)

    def publish_drafts(transaction: Transaction) -> list[int]:
        stored_run = read_run(transaction, run.name)
        if not stored_run or stored_run.owner_token != run.owner_token:
            raise OwnershipLostError
        retired_rows = transaction.run_statement("retire_checkpoint", run=run.name)
        for name, version in versions.items():
            extra_properties = {**run.to_version_properties(), **contents[name].metrics}
            publish_version(transaction, version, parents[name], extra_properties)
        run_properties = {
            "steps": stored_run.step_count + skipped_step_count + 1,
            "modified": encode_problems(run.modified),
            **completion,
        }
        transaction.run_statement("update_run", name=run.name, properties=run_properties)
        return [row["draft_id"] for row in retired_rows]

    retired_draft_ids = database.execute_locked_write(publish_drafts)
    if retired_draft_ids:
        delete_abandoned_drafts(database, draft_ids=retired_draft_ids)
    return versions


def format_ref(run: str, graph_name: str, iteration: int) -> str:
    """Return the exact reference of the version of `run` and `graph_name` at `iteration`."""
    return f"{run}/{graph_name}@{iteration}"


def build_version(
    draft_id: int, run: str, graph_name: str, iteration: int, graph: Graph
) -> Version:
    """Compute the metadata with which a draft is published.

    Parameters
    ----------
    draft_id
        The draft's id, which becomes the version's.
    run, graph_name, iteration
        The parts of its reference.
    graph
        The draft's graph.

    Returns
    -------
    Version
        The metadata, with the hash of `graph`.
    """
    return Version(
        id=draft_id,
        ref=format_ref(run, graph_name, iteration),
        run=run,
        graph=graph_name,
        iteration=iteration,
        word_count=len(graph.words),
        edge_count=graph.edge_count,
        dimensions=graph.vectors.shape[1],
        hash=graph.compute_hash(),
        edit_count=len(graph.edits),
        recall=graph.edges.recall,
        user_weight_count=len(graph.user_weights),
        user_weight_hash=hash_user_weights(graph.user_weights),
        has_given_edges=graph.given_edges is not None,
    )


def publish_version(
    transaction: Transaction,
    version: Version,
    parents: list[Version],
    extra_properties: Mapping[str, Any],
) -> None:
    """Convert a draft to a published version, and move the tags of its graph and run to it.

    Parameters
    ----------
    transaction
        A locked transaction.
    version
        The metadata, with the draft's id.
    parents
        The versions from which it was computed.
    extra_properties
        Other properties of its node, such as metrics. They cannot override the metadata.

    Raises
    ------
    OwnershipLostError
        If the draft was abandoned, or its run was deleted.
    """
    if not transaction.run_statement(
        "publish_version",
        version_id=version.id,
        properties={
            **extra_properties,
            **version.to_properties(),
            "software": get_software_version(),
        },
        parent_refs=[parent.ref for parent in parents],
    ):
        raise OwnershipLostError
    transaction.run_statement("set_tag", name=f"{version.run}/{version.graph}", ref=version.ref)
    if version.graph == JOINT_GRAPH:
        transaction.run_statement("set_tag", name=version.run, ref=version.ref)


def create_run(
    transaction: Transaction,
    run: RunRecord,
    input_versions: Mapping[str, Version],
    start_versions: Mapping[str, Version],
) -> None:
    """Do the work of `begin_run` for `run` inside a locked `transaction`, with no new owner."""
    assert_name_available(transaction, run.name)
    dependencies = [
        {"type": link_type, "properties": {key: name}, "ref": version.ref, "id": version.id}
        for link_type, key, versions in (
            ("USES", "modality", input_versions),
            ("STARTS_FROM", "graph", start_versions),
        )
        for name, version in versions.items()
    ]
    [row] = transaction.run_statement(
        "create_run", properties=run.to_properties(), dependencies=dependencies
    )
    if row["dependency_count"] != len(dependencies):
        raise ConflictError(f"A version that {run.name!r} needs was deleted by another process.")
    for graph_name, version in start_versions.items():
        transaction.run_statement("set_tag", name=f"{run.name}/{graph_name}", ref=version.ref)
