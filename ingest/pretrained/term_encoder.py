"""Compute a modality from words alone: from their ImageNet prototypes, glosses or spellings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from wordstrata.core.arrays import Float32Array
from wordstrata.core.errors import InputError
from wordstrata.core.ingest_report import IngestReport
from wordstrata.core.progress import Progress
from wordstrata.core.records import WordDetails
from wordstrata.core.text import format_truncated_list
from wordstrata.ingest.formats.term_list import SYNSET_PATTERN, TermList, read_term_list
from wordstrata.ingest.modality_builder import build_read_result
from wordstrata.ingest.pretrained.fingerprints import compute_fingerprint
from wordstrata.ingest.pretrained.imagenet import ImageNetCatalogue
from wordstrata.ingest.pretrained.models import DEFAULT_IMAGE_MODEL, DEFAULT_TEXT_MODEL
from wordstrata.ingest.pretrained.sense_selection import (
    SenseChoice,
    choose_senses,
    get_phrase,
    get_sense_tag,
)
from wordstrata.ingest.pretrained.text_encoder import TextEncoder
from wordstrata.ingest.result import ReadResult
from wordstrata.ingest.row_filter import RowFilter
from wordstrata.ingest.tabular.column_options import ColumnOptions


def read_term_modality(
    source: object,
    row_filter: RowFilter,
    *,
    columns: ColumnOptions,
    encoding: str,
    encoder: str | None,
    prompt: str | None,
    revision: str | None,
    prototypes: bool,
    glosses: bool,
    get_device: Callable[[], str],
    progress: Progress,
) -> ReadResult:
    """Read a list of words, and compute their vectors with a pretrained model.

    Parameters
    ----------
    source, row_filter, columns, encoding
        See `read_term_list`.
    encoder
        The name or directory of a sentence-transformers model. Without `prototypes` and `glosses`,
        it encodes the words themselves.
    prompt
        The prefix of every text, or None for the model's default.
    revision
        The branch, tag or commit of `encoder`.
    prototypes
        Whether to use the classifier weights of each word's ImageNet class.
    glosses
        Whether to encode each word with its gloss, by default with `DEFAULT_TEXT_MODEL`.
    get_device
        Returns the torch device type. It loads torch, so it is called only for a valid list.
    progress
        Receives the loading and encoding stages.

    Returns
    -------
    ReadResult
        The vectors, with the model's identity and any chosen senses in the report.

    Raises
    ------
    InputError
        If the list is invalid, a model cannot be loaded, or no word has a prototype.
    """
    terms = read_term_list(source, columns, row_filter, encoding)
    term_encoder = TermEncoder(terms, get_device(), progress)
    if prototypes:
        return term_encoder.encode_prototypes()
    if encoder and not glosses:
        return term_encoder.encode_terms(encoder, prompt, revision)
    return term_encoder.encode_glosses(encoder or DEFAULT_TEXT_MODEL, prompt, revision)


class TermEncoder:
    """Computes the vectors of a term list, and loads each text model at most once.

    Parameters
    ----------
    terms
        The words.
    device
        The torch device type on which text models compute.
    progress
        Receives the loading and encoding stages.
    """

    def __init__(self, terms: TermList, device: str, progress: Progress) -> None:
        self._terms = terms
        self._device = device
        self._progress = progress
        self._text_encoders: dict[tuple[str, str | None], TextEncoder] = {}

    def encode_prototypes(self) -> ReadResult:
        """Use the classifier weights of each word's ImageNet class as its vector.

        Returns
        -------
        ReadResult
            The words that have a class. The others are reported as skipped.

        Raises
        ------
        InputError
            If no word has a class.
        """
        catalogue, choices = self._choose_senses(self._terms.words)
        accepted_choices = [choice for choice in choices if not choice.rejection_reason]
        if not accepted_choices:
            raise InputError(
                f"{self._terms.source_name}: ImageNet-21k has a class for none of "
                f"{format_truncated_list(self._terms.words)}. `prototypes` (--prototypes) requires "
                "English nouns for visible things."
            )
        report = replace(
            self._terms.report,
            model=f"{DEFAULT_IMAGE_MODEL} prototypes",
            fingerprint=compute_fingerprint([catalogue.prototypes], "prototypes"),
            skipped=[
                {"item": choice.word, "reason": choice.rejection_reason}
                for choice in choices
                if choice.rejection_reason
            ],
        )
        words = [choice.word for choice in accepted_choices]
        class_indices = [choice.senses[0].class_index for choice in accepted_choices]
        vectors = catalogue.prototypes[class_indices]
        result = self._build_result(words, vectors, accepted_choices, report)
        return replace(result, is_model_pinned=True)

    def encode_glosses(
        self, model_name: str, prompt: str | None, revision: str | None
    ) -> ReadResult:
        """Encode `word: gloss`, with the user's gloss or else that of the word's ImageNet class.

        Parameters
        ----------
        model_name, prompt, revision
            See `encode_terms`.

        Returns
        -------
        ReadResult
            All the words. One without a gloss is encoded alone, and reported as unglossed.
        """
        words, user_glosses = self._terms.words, self._terms.glosses
        unglossed_words = [word for word in words if word not in user_glosses]
        choices = self._choose_senses(unglossed_words)[1] if unglossed_words else []
        choices = [choice for choice in choices if not choice.rejection_reason]
        glosses = user_glosses | {choice.word: choice.senses[0].gloss for choice in choices}
        result = self._encode_texts(model_name, prompt, revision, glosses, choices)
        user_details = {
            word: {"gloss": user_glosses[word]} for word in words if word in user_glosses
        }
        return replace(result, details={**result.details, **user_details})

    def encode_terms(self, model_name: str, prompt: str | None, revision: str | None) -> ReadResult:
        """Encode the words themselves, with spaces in place of underscores.

        Parameters
        ----------
        model_name
            The name or directory of a sentence-transformers model.
        prompt
            The prefix of every text, or None for the model's default.
        revision
            The branch, tag or commit of a hub model.

        Returns
        -------
        ReadResult
            All the words.
        """
        return self._encode_texts(model_name, prompt, revision, None, [])

    def _encode_texts(
        self,
        model_name: str,
        prompt: str | None,
        revision: str | None,
        glosses: Mapping[str, str] | None,
        choices: list[SenseChoice],
    ) -> ReadResult:
        """Encode the terms, with `glosses` unless that is None."""
        words, encoder = self._terms.words, self._load_text_encoder(model_name, revision)
        prefix = encoder.default_prompt if prompt is None else prompt

        def reencode_words(stored_words: list[str], details: WordDetails) -> Float32Array:
            stored_glosses = {
                word: fields["gloss"] for word, fields in details.items() if "gloss" in fields
            }
            return encoder.encode_texts(_format_texts(stored_words, stored_glosses), prefix)

        vectors = encoder.encode_texts(_format_texts(words, glosses or {}), prefix, self._progress)
        report = replace(
            self._terms.report,
            model=model_name if glosses is None else f"{model_name} glosses",
            fingerprint=encoder.compute_fingerprint(
                prefix, "terms" if glosses is None else "glosses"
            ),
            prompt=prefix,
            revision=revision,
            unglossed=[] if glosses is None else [word for word in words if word not in glosses],
        )
        result = self._build_result(words, vectors, choices, report)
        return replace(result, reencode_words=reencode_words)

    def _load_text_encoder(self, model_name: str, revision: str | None) -> TextEncoder:
        if (key := (model_name, revision)) not in self._text_encoders:
            with self._progress(f"Loading {model_name}", None):
                self._text_encoders[key] = TextEncoder.from_pretrained(
                    model_name, revision, self._device
                )
        return self._text_encoders[key]

    def _choose_senses(self, words: list[str]) -> tuple[ImageNetCatalogue, list[SenseChoice]]:
        with self._progress("Loading the ImageNet classes", None):
            catalogue = ImageNetCatalogue.from_pretrained()

        def encode_texts(texts: Sequence[str]) -> Float32Array:
            # The model is fixed, so that every modality of a list gets the same senses.
            return self._load_text_encoder(DEFAULT_TEXT_MODEL, None).encode_texts(texts, prompt="")

        return catalogue, choose_senses(words, self._terms.synsets, catalogue, encode_texts)

    def _build_result(
        self,
        words: list[str],
        vectors: Float32Array,
        choices: list[SenseChoice],
        report: IngestReport,
    ) -> ReadResult:
        """Add the attributes of `words` and the senses of the accepted `choices`."""
        report = replace(report, senses=[choice.to_dict() for choice in choices])
        collector = self._terms.attribute_collector
        return replace(
            build_read_result(self._terms.source_name, words, vectors, report),
            attributes=collector.build_attributes(words) if collector else {},
            details={
                choice.word: {"synset": choice.senses[0].synset, "gloss": choice.senses[0].gloss}
                for choice in choices
            },
        )


def _format_texts(words: Sequence[str], glosses: Mapping[str, str]) -> list[str]:
    return [
        f"{get_phrase(word)}: {glosses[word]}" if word in glosses else _format_term(word)
        for word in words
    ]


def _format_term(word: str) -> str:
    """Return `bat (animal)` for `bat_(animal)`. A synset tag is dropped: no model can read it."""
    if SYNSET_PATTERN.fullmatch(get_sense_tag(word)):
        return get_phrase(word)
    return word.replace("_", " ").strip() or word
