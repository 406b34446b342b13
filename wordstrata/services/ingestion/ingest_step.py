"""Build the provenance records of an ingest from its arguments and its result."""

import json
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

from wordstrata.graphstore.provenance import (
    IngestStep,
    SourceKind,
    SourceRecord,
    Sources,
    get_software_version,
)
from wordstrata.ingest.options import ReadOptions
from wordstrata.ingest.result import ReadResult
from wordstrata.services.ingestion.ingest_plan import IngestPlan, NewVersion
from wordstrata.services.ingestion.ingest_request import IngestRequest
from wordstrata.services.ingestion.modality_history import ModalityHistory
from wordstrata.services.ingestion.source_recorder import abbreviate_absolute_path, is_directory
lazy from wordstrata.ingest.pretrained.models import find_hub_commit

_SOURCE_FLAG_NAMES = (
    "keep_first",
    "average",
    "sum",
    "prototypes",
    "glosses",
    "graph",
    "undirected",
)


def list_recorded_arguments(request: IngestRequest) -> dict[str, list[object]]:
    """Return the arguments of `request` that `record_sources` is to record, by parameter name."""
    source = request.source
    return {
        "source": [source.data],
        "words": [source.words],
        "aliases": [source.aliases],
        "row_words": [source.row_words],
        "remove": [request.remove],
    }


def build_ingest_steps(
    request: IngestRequest,
    read_options: ReadOptions,
    result: ReadResult | None,
    sources: Sources,
    plan: IngestPlan,
    history: ModalityHistory | None,
) -> list[IngestStep]:
    """Record how a new version was made.

    Parameters
    ----------
    request, read_options
        The arguments of the ingest.
    result
        What was read from its source, if anything.
    sources
        The records of `list_recorded_arguments`.
    plan
        The plan, which creates a version.
    history
        The stored versions, or None for a new modality.

    Returns
    -------
    list of IngestStep
        The ingests that lead to the version, oldest first. They have only JSON values.
    """
    assert isinstance(plan.target, NewVersion)
    steps = []
    if result and (plan.target.provenance.added_words_hash or not request.is_increment):
        # Without its tag, an `add` of removed words would be a replay when it is rebuilt.
        restores_words = bool(history and history.removed_words.intersection(plan.changes.added))
        if restores_words and request.tag:
            request = replace(request, add=False, replace=False, update=True)
        steps.append(_build_source_step(request, read_options, result, sources))
    if removed_words := plan.changes.removed:
        options = {} if request.has_source else vars(read_options.column_options)
        steps.append(
            IngestStep(
                sources={"source": sources["remove"]},
                options=_encode_options({**options, "remove": True}, read_options.encoding),
                word_count=len(removed_words),
                software=get_software_version(),
                removed_words=removed_words,
            )
        )
    if not (history and request.is_increment):
        return steps
    # The earlier steps are copied, so that they outlast the pruning of their versions.
    return [*history.head_steps, replace(steps[0], base_hash=history.head.hash), *steps[1:]]


def _build_source_step(
    request: IngestRequest, read_options: ReadOptions, result: ReadResult, sources: Sources
) -> IngestStep:
    [source] = sources.get("source", [SourceRecord(SourceKind.OBJECT, "Cypher query")])
    if source.kind == SourceKind.DIRECTORY:
        source = replace(source, sha256=result.directory_hash)
    side_sources = {name: records for name, records in sources.items() if name != "remove"}
    arguments = {
        "limit": request.source.limit,
        **{name: bool(getattr(request.source, name)) for name in _SOURCE_FLAG_NAMES},
        **vars(read_options.column_options),
        "encoder": _abbreviate_model_name(read_options.encoder),
        "prompt": read_options.prompt,
        "revision": read_options.revision,
        "query": request.query,
        "parameters": request.parameters or None,
        **{name: getattr(request, name) for name in ("add", "update", "replace")},
    }
    return IngestStep(
        sources=side_sources | {"source": [source]},
        options=_encode_options(arguments, read_options.encoding),
        model=_describe_model(read_options, result),
        word_count=len(result.modality.words),
        missing_cell_count=int(result.report.missing_cells),
        software=get_software_version(),
        content_hash=result.modality.compute_hash() if request.add else None,
    )


def _encode_options(arguments: Mapping[str, Any], encoding: str) -> dict[str, Any]:
    """Return the `arguments` that differ from their defaults, as JSON values."""
    arguments = {**arguments, "encoding": None if encoding == "utf-8" else encoding}
    return {
        name: value
        for name, value in json.loads(json.dumps(arguments, default=_to_json_value)).items()
        if value is not None and value is not False
    }


def _describe_model(read_options: ReadOptions, result: ReadResult) -> dict[str, str]:
    report = result.report
    if not report.model:
        return {}
    name = read_options.encoder or report.model.partition(" ")[0]
    values = {
        "name": _abbreviate_model_name(name),
        "revision": report.revision,
        "commit": find_hub_commit(name, report.revision),
        "prompt": report.prompt,
        "fingerprint": report.fingerprint,
        "device": None if read_options.prototypes else read_options.resolve_device(),
    }
    return {key: value for key, value in values.items() if value is not None}


def _abbreviate_model_name(name: str | None) -> str | None:
    return abbreviate_absolute_path(name) if name and is_directory(name) else name


def _to_json_value(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): item for key, item in value.items()}
    if isinstance(value, Integral):
        return int(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)
