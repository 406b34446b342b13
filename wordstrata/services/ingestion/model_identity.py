"""Determine whether the vectors of a source and of a stored version come from the same model."""

import numpy as np

from wordstrata.core.arrays import find_row_indices
from wordstrata.core.errors import InputError
from wordstrata.graphstore.input_versions import InputProvenance
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.ingest.result import ReadResult
from wordstrata.services.ingestion.row_comparison import is_within_tolerance

_REENCODED_WORD_COUNT = 32


def has_other_fingerprint(provenance: InputProvenance, fingerprint: str | None) -> bool:
    """Return whether `fingerprint` and that of `provenance` are both known, and differ."""
    return bool(fingerprint) and provenance.model_fingerprint not in (None, fingerprint)


def validate_same_model(
    source: ReadResult, reader: VersionReader, provenance: InputProvenance
) -> None:
    """Check that a source's vectors are in the same space as those of a stored version.

    Parameters
    ----------
    source
        The words to add. The check passes if no model computed their vectors.
    reader, provenance
        The reader and the provenance of the stored version.

    Raises
    ------
    InputError
        If the model, its weights or its prompt differ, or cannot be shown to be equal.
    """
    if cause := describe_model_mismatch(source, reader, provenance):
        raise InputError(
            f"Cannot add these words. {cause} To store this model's vectors, ingest all words with "
            "`replace` (--replace) and without `add` (--add) or `update` (--update)."
        )


def describe_model_mismatch(
    source: ReadResult, reader: VersionReader, provenance: InputProvenance
) -> str:
    """Explain why a source's model is not that of a stored version.

    Parameters
    ----------
    source, reader, provenance
        As for `validate_same_model`.

    Returns
    -------
    str
        One or two sentences, or "" if the model is the same or the source has none.
    """
    report, ref = source.report, reader.version.ref
    if not report.model or provenance.model_fingerprint == report.fingerprint:
        return ""
    if provenance.model not in (None, report.model):
        return f"{ref} was made by {provenance.model}, not by {report.model}."
    if not provenance.model_fingerprint:
        return _describe_output_mismatch(source, reader, provenance)
    if provenance.model_prompt != report.prompt:
        return (
            f"`prompt` differs: {ref} was made with --prompt {provenance.model_prompt!r}, not "
            f"{report.prompt!r}."
        )
    cause = f"The weights or preprocessing of {report.model} differ from those that made {ref}."
    if provenance.model_revision not in (None, report.revision):
        cause += f" It was made with --revision {provenance.model_revision!r}."
    return cause


def format_prompt_hint(source: ReadResult, provenance: InputProvenance) -> str:
    """Explain a mismatch that a model's default prompt may cause: Wordstrata 0.5 applied none.

    Parameters
    ----------
    source, provenance
        The source, and the provenance of the stored version.

    Returns
    -------
    str
        A sentence with a leading space, or "" if the hint does not apply.
    """
    if not source.report.prompt or provenance.model_fingerprint:
        return ""
    return (
        f" If it was encoded without the prompt {source.report.prompt!r}, pass prompt='' "
        "(--prompt '')."
    )


def _describe_output_mismatch(
    source: ReadResult, reader: VersionReader, provenance: InputProvenance
) -> str:
    """Compare the model's output with a version that has no fingerprint. Return "" if it agrees."""
    ref, model = reader.version.ref, source.report.model
    if source.reencode_words:
        sample_size = min(_REENCODED_WORD_COUNT, len(reader.words))
        row_indices = np.linspace(0, len(reader.words) - 1, sample_size).astype(np.int64)
        sample_words = [reader.words[index] for index in row_indices]
        vectors = source.reencode_words(sample_words, reader.read_details())
        if is_within_tolerance(vectors, reader.read_vectors(row_indices)).all():
            return ""
        hint = format_prompt_hint(source, provenance)
        return f"{model} does not reproduce the stored vectors of {ref}.{hint}"
    if source.is_model_pinned or not provenance.model:
        return ""
    # The original images are not stored. One reproduced vector identifies the model.
    row_indices = find_row_indices(reader.words, source.modality.words)
    is_stored = row_indices >= 0
    stored_vectors = reader.read_vectors(row_indices[is_stored])
    if is_within_tolerance(source.modality.vectors[is_stored], stored_vectors).any():
        return ""
    return (
        f"{ref} has no model fingerprint, and no word of `source` reproduces a stored vector. "
        f"To show that {model} is unchanged, include the original images of one stored word."
    )
