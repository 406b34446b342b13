"""Encode a phrase with the text models that input versions record."""

from collections.abc import Mapping
from contextlib import suppress

from wordstrata.core.arrays import Float32Array
from wordstrata.core.constants import INPUT_RUN
from wordstrata.core.errors import InputError
from wordstrata.core.records import Modality
from wordstrata.core.text import format_truncated_list
from wordstrata.core.vocabulary import sanitize_word
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.input_versions import InputProvenance, list_input_versions
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version, read_version_properties
from wordstrata.ingest.limits import MAX_WORD_LENGTH
from wordstrata.services.context import ServiceContext
lazy from wordstrata.ingest.formats.term_list import TermList
lazy from wordstrata.ingest.pretrained.models import find_hub_snapshot
lazy from wordstrata.ingest.pretrained.term_encoder import TermEncoder
lazy from wordstrata.services.ingestion.model_identity import describe_model_mismatch

_GLOSS_SUFFIX = " glosses"
_PROTOTYPE_SUFFIX = " prototypes"


def validate_phrase(text: object) -> str:
    """Return the argument `text` as one line in NFC, or raise InputError if it cannot be a term."""
    if not isinstance(text, str):
        raise InputError(f"`text` (--text) must be a string, not {text!r:.40}.")
    phrase = " ".join(sanitize_word(text).replace("\0", " ").strip().splitlines())
    if not 0 < len(phrase) <= MAX_WORD_LENGTH:
        raise InputError(
            f"`text` (--text) must have 1 to {MAX_WORD_LENGTH:,} characters, not {len(phrase):,}."
        )
    return phrase


def encode_phrase(
    context: ServiceContext, phrase: str, versions: Mapping[str, Version], encoder: object
) -> dict[str, Float32Array]:
    """Compute the vectors that `ingest` would add for a term.

    Parameters
    ----------
    context
        The workspace's connection and progress receiver.
    phrase
        The result of `validate_phrase`.
    versions
        The candidate versions, by modality. Those without a text model are skipped.
    encoder
        The name or directory from which to load the recorded model, or None for its recorded name.

    Returns
    -------
    dict
        A vector of shape (dimensions,) for each modality that has a text model.

    Raises
    ------
    InputError
        If none has one, `encoder` could apply to several, or a model cannot be loaded or is not
        the one that computed its version.
    """
    database = context.connection.get_database()
    provenances = {
        modality: provenance
        for modality, version in versions.items()
        if (provenance := _find_text_provenance(database, version))
    }
    if not provenances:
        refs = format_truncated_list([version.ref for version in versions.values()])
        raise InputError(
            f"`text` (--text) needs a modality that was ingested with a text model (--encoder or "
            f"--glosses), but none is recorded for {refs}. Encode the phrase yourself, and pass "
            "it as `vector` (--vector)."
        )
    if encoder is not None and len(provenances) > 1:
        raise InputError(
            f"`encoder` (--encoder) could apply to {format_truncated_list(provenances)}. Select "
            "one with `modality` (--modality)."
        )
    term_encoder = TermEncoder(TermList("`text`", [phrase]), "cpu", context.progress)
    return {
        name: _encode_term(database, term_encoder, versions[name], provenance, encoder).vectors[0]
        for name, provenance in provenances.items()
    }


def _find_text_provenance(database: Database, version: Version) -> InputProvenance | None:
    """Return the provenance of `version`, or of the input that it edits, if it has a text model."""
    provenance = InputProvenance.from_properties(read_version_properties(database, version))
    if not provenance.model and version.run != INPUT_RUN:  # Before format 8, an edit had none.
        for input_version, input_provenance in list_input_versions(database, version.graph).items():
            if input_version.hash == version.hash:
                provenance = input_provenance
    if not provenance.model or provenance.model.endswith(_PROTOTYPE_SUFFIX):
        return None
    if provenance.model_fingerprint:
        return None if provenance.model_prompt is None else provenance
    # Before format 6 no prompt was stored, so only the details tell an image model from a text one.
    details = VersionReader.open(database, version).read_details()
    return None if any("pictures" in fields for fields in details.values()) else provenance


def _encode_term(
    database: Database,
    term_encoder: TermEncoder,
    version: Version,
    provenance: InputProvenance,
    encoder: object,
) -> Modality:
    """Encode the only term of `term_encoder` with a model that is shown to have made `version`."""
    assert provenance.model
    recorded_name = provenance.model.removesuffix(_GLOSS_SUFFIX)
    has_glosses = recorded_name != provenance.model
    encode_terms = term_encoder.encode_glosses if has_glosses else term_encoder.encode_terms
    name = recorded_name if encoder is None else str(encoder)
    revision = provenance.model_revision if name == recorded_name else None
    # A cached copy with the same fingerprint needs no request to the hub, whose branch may move.
    if provenance.model_fingerprint and (snapshot := find_hub_snapshot(name, revision)):
        with suppress(InputError):
            source = encode_terms(str(snapshot), provenance.model_prompt, None)
            if source.report.fingerprint == provenance.model_fingerprint:
                return source.modality
    advice = f"Set `encoder` (--encoder) to a copy of the model that made {version.ref}."
    # Without a fingerprint, the stored vectors show whether the default prompt was applied.
    for prompt in [provenance.model_prompt] if provenance.model_fingerprint else [None, ""]:
        try:
            source = encode_terms(name, prompt, revision)
        except InputError as error:
            raise InputError(f"{str(error).rstrip('.')}. {advice}") from error
        if source.report.fingerprint == provenance.model_fingerprint or not (
            cause := describe_model_mismatch(
                source, VersionReader.open(database, version), provenance
            )
        ):
            return source.modality
    raise InputError(f"Cannot encode `text` (--text). {cause} {advice}")
