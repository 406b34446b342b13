"""The service behind `Workspace.neighbours`. The search for a word loads no NumPy or pandas."""

from typing import Any

from wordstrata.core.errors import InputError
from wordstrata.core.query_result import QueryResult
from wordstrata.core.vocabulary import sanitize_word
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.versions import Version
from wordstrata.services.query_runner import QueryRunner, validate_count
lazy from wordstrata.services.query_placement import QueryPoint, place_phrase, place_vector

_COLUMNS = ("word", "rank", "cosine", "weight")
_EDITED_COLUMNS = (*_COLUMNS, "edit", "pending", "original_weight")
_UNEDITED_VALUES = {"edit": None, "pending": False, "original_weight": None}


def find_neighbours(
    runner: QueryRunner,
    word: str | None,
    at: str | None,
    k: int,
    *,
    vector: object = None,
    text: str | None = None,
    modality: str | None = None,
    own_space: bool = False,
    encoder: object = None,
    device: str = "auto",
    encoding: str = "utf-8",
) -> QueryResult:
    """Find the nearest words to a word, a vector or a phrase. Nothing is stored.

    Parameters
    ----------
    runner
        The workspace's query runner.
    word, at, k, vector, text, modality, own_space, encoder, device, encoding
        As for `Workspace.neighbours`.

    Returns
    -------
    QueryResult
        The rows and the `attrs` that `Workspace.neighbours` returns.

    Raises
    ------
    InputError
        If an argument is invalid, or the vector or phrase has no defined position in the version.
    NotFoundError
        If the version, the word, or an input that the placement needs does not exist.
    """
    k = validate_count("k", k)
    if [word is None, vector is None, text is None].count(False) != 1:
        raise InputError("Pass exactly one of: a word, `vector` (--vector) or `text` (--text).")
    if at is None:
        raise InputError("`at` (--at) must name a version, such as base or input/text.")
    for is_misplaced, option, requirement in (
        (
            modality is not None and word is not None,
            "`modality` (--modality)",
            "`vector` or `text`",
        ),
        (own_space and vector is None, "`own_space` (--own-space)", "`vector` (--vector)"),
        (encoder is not None and text is None, "`encoder` (--encoder)", "`text` (--text)"),
    ):
        if is_misplaced:
            raise InputError(f"{option} applies only to {requirement}. Omit it.")
    if word is not None:
        return _find_word_neighbours(runner, sanitize_word(word), sanitize_word(at), k)
    version = resolve_reference(runner.database, at)
    if text is not None:
        point = place_phrase(runner.context, version, text, modality, encoder, device)
    else:
        point = place_vector(runner.context, version, vector, modality, own_space, device, encoding)
    return _find_point_neighbours(runner, version, point, k)


def _find_word_neighbours(runner: QueryRunner, word: str, at: str, k: int) -> QueryResult:
    # Most calls pass a tag or an exact reference and a stored spelling: one round trip.
    records = runner.run_resolved_query("neighbours.top", at=at, word=word, k=k).to_records()
    if records:
        ref, is_edited = records[0]["ref"], records[0]["version_edits"] > 0
    else:
        version = resolve_reference(runner.database, at)
        word, ref, is_edited = runner.resolve_word(version, word), version.ref, _is_edited(version)
        records = runner.run_resolved_query("neighbours.top", at=ref, word=word, k=k).to_records()
    attrs: dict[str, Any] = {"word": word, "ref": ref}
    if not is_edited:
        return QueryResult.from_records(records, _COLUMNS, attrs)
    attrs["pending_edits"] = [
        {
            "word": edit["word2" if edit["word"] == word else "word"],
            "kind": edit["kind"],
            "cosine": edit["cosine"],
        }
        for edit in runner.run_resolved_query("versions.edits", at=ref).to_records()
        if word in (edit["word"], edit["word2"]) and not edit["holds"]
    ]
    pending_words = {edit["word"] for edit in attrs["pending_edits"]}
    records = [record | {"pending": record["word"] in pending_words} for record in records]
    return QueryResult.from_records(records, _EDITED_COLUMNS, attrs)


def _find_point_neighbours(
    runner: QueryRunner, version: Version, point: QueryPoint, k: int
) -> QueryResult:
    # A weight depends on all of the point's edges, even if `k` selects fewer.
    result = runner.run_builtin_query(
        "neighbours.vector", at=version.ref, vector=point.vector, k=max(k, point.degree)
    )
    weights = point.compute_weights(result.get_column("word"), result.get_column("cosine"))
    records = [
        record | {"weight": weight} | _UNEDITED_VALUES
        for record, weight in zip(result.to_records()[:k], weights[:k], strict=True)
    ]
    attrs = {"word": point.phrase, "ref": version.ref, "modalities": point.modalities}
    return QueryResult.from_records(
        records, _EDITED_COLUMNS if _is_edited(version) else _COLUMNS, attrs
    )


def _is_edited(version: Version) -> bool:
    return bool(version.edit_count or version.user_weight_count)
