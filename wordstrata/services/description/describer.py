"""The service behind `Workspace.describe`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from wordstrata.core.constants import RunStatus
from wordstrata.core.errors import InputError
from wordstrata.core.text import format_truncated_list
from wordstrata.graphstore.connection import RemoteServer
from wordstrata.graphstore.lookups import list_edit_statuses
from wordstrata.graphstore.provenance import get_software_version
from wordstrata.graphstore.references import resolve_reference
from wordstrata.results.description import Description
from wordstrata.services.context import ServiceContext
from wordstrata.services.description.ancestry import Ancestry, read_ancestry
from wordstrata.services.description.citations import PAPERS, create_software_citation
from wordstrata.services.description.edit_ancestor import EditAncestor
from wordstrata.services.description.methods_paragraph import (
    list_modified_refs,
    list_releases,
    write_methods,
)
from wordstrata.services.description.rebuild_commands import build_commands


def describe_run(context: ServiceContext, run: str, *, relative: bool = False) -> Description:
    """Describe how a version was made, and how to rebuild it. Nothing is written.

    Parameters
    ----------
    context
        The workspace's connection and progress receiver.
    run
        The name of a run or edit, or any reference.
    relative
        Whether the commands name files relative to the working directory.

    Returns
    -------
    Description
        The methods paragraph, its citations and the rebuild commands.

    Raises
    ------
    InputError
        If `run` is not a reference.
    NotFoundError
        If there is no such version.
    """
    if not isinstance(run, str):
        raise InputError(f"`run` must be a run's name or a reference, not a {type(run).__name__}.")
    database, location = context.connection.get_database(), context.connection.location
    version = resolve_reference(database, run)
    ancestry = read_ancestry(database, version)
    edit_statuses = list_edit_statuses(database, version)
    methods = write_methods(ancestry, sum(not status.is_satisfied for status in edit_statuses))
    citations = [paper for paper in PAPERS if paper.label in methods]
    citations.append(create_software_citation(list(filter(None, list_releases(ancestry)))))
    is_user_tag = run != version.run and set(run).isdisjoint("/@~")
    directory = None if isinstance(location, RemoteServer) else location.workspace_directory
    with context.progress("Checking the source files", None):
        commands, notes = build_commands(
            ancestry, directory, run if is_user_tag else None, is_relative=relative
        )
    if not ancestry.deleted_refs:
        notes += _iter_reproducibility_notes(ancestry)
    return Description(
        ref=version.ref,
        hash=version.hash,
        methods=methods,
        citations=[citation.format_text() for citation in citations],
        bibtex="\n".join(citation.format_bibtex() for citation in citations),
        commands=commands,
        sources=_list_sources(ancestry),
        tuning={
            ancestor.run.name: asdict(ancestor.run.tuning)
            for ancestor in ancestry.runs
            if ancestor.run.tuning
        },
        notes=list(dict.fromkeys(notes)),
    )


def _list_sources(ancestry: Ancestry) -> list[dict[str, Any]]:
    groups = [
        (item.version.ref, step.sources) for item in ancestry.ingested for step in item.new_steps
    ]
    groups += [
        (item.run.name, (item.record if isinstance(item, EditAncestor) else item.run).sources)
        for item in ancestry.runs
    ]
    return [
        {
            "ref": ref,
            "parameter": parameter,
            "kind": source.kind.value,
            "name": source.name or None,
            "sha256": source.sha256,
            "size": source.size,
        }
        for ref, sources_by_parameter in groups
        for parameter, sources in sources_by_parameter.items()
        for source in sources
    ]


def _iter_reproducibility_notes(ancestry: Ancestry) -> Iterator[str]:
    """Yield each reason why the commands may give another hash, even on the same machine."""
    if refs := list_modified_refs(ancestry):
        yield f"The commands do not repeat the in-place changes to {format_truncated_list(refs)}."
    if ancestry.runs and list_releases(ancestry) != [release := get_software_version()]:
        yield (
            f"The commands are for Wordstrata {release}, but not every step is recorded as made by "
            "that release. The hash may differ."
        )
    for ancestor in ancestry.training_runs:
        run = ancestor.run
        if run.status == RunStatus.RUNNING:
            yield f"The run {run.name!r} is unfinished. The commands train all of it."
        if any(device == "cuda" for _, device in ancestor.environments):
            yield f"The run {run.name!r} used a GPU, on which rounding errors can change the hash."
        if ancestor.is_multithreaded:
            yield (
                f"The run {run.name!r} was not limited to one thread, so the order of its updates "
                "and its hash can vary. `threads=1` (--threads 1) makes a run repeatable."
            )
    for item in ancestry.ingested:
        if any(step.model.get("device") for step in item.steps):
            yield (
                f"A model computed {item.version.ref}. Its rounding errors, and so the hash, "
                "depend on the device and the libraries."
            )
