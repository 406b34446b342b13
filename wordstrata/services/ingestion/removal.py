"""Match a word list against a modality and drop those words, for `ingest(remove=...)`."""

from collections.abc import Collection
from dataclasses import replace
from itertools import compress

import numpy as np

from wordstrata.core.errors import InputError
from wordstrata.core.ingest_report import IngestReport
from wordstrata.core.records import Modality
from wordstrata.core.text import format_truncated_list
from wordstrata.core.vocabulary import Vocabulary, fold_spelling, normalize_unicode
from wordstrata.ingest.formats.word_list import WordListContent
from wordstrata.ingest.result import ReadResult
lazy from wordstrata.ingest.graph.updates import remove_graph_words


def match_removed_words(
    word_list: WordListContent,
    stored_words: Collection[str],
    former_words: Collection[str],
    source_words: Collection[str],
) -> tuple[list[str], IngestReport]:
    """Select the words to remove, by the spelling rules.

    Parameters
    ----------
    word_list
        The value of `remove`.
    stored_words
        The words of the modality's head.
    former_words
        The words that were removed before. They still match, so that a replay of `Mars` does not
        fall back to `mars`.
    source_words
        The words that the same ingest adds or updates.

    Returns
    -------
    words : list of str
        The sorted spellings that the list selects, including former words.
    report : IngestReport
        The fields `matches` and `missing`, with respect to `stored_words`.

    Raises
    ------
    InputError
        If a listed word is one of `source_words`, or matches several spellings.
    """
    stored_set = set(stored_words)
    vocabulary = Vocabulary(sorted(stored_set.union(former_words, source_words)))
    listed_words = word_list.resolve_words(vocabulary.words)
    # Removing `bat_(animal)` must not remove `bat`, which has the other senses too.
    selection = vocabulary.select_words(listed_words, tag_fallback=False)
    words = [vocabulary.words[index] for index in selection.indices]
    if shared_words := sorted(set(source_words).intersection(words)):
        raise InputError(
            f"`remove` (--remove) lists {format_truncated_list(shared_words)}, which `source` also "
            "has. Take them out of one of the two, or run two commands."
        )
    for word in selection.missing:
        variants = [vocabulary.words[index] for index in vocabulary.find_variants(word)]
        variants = [item for item in variants if fold_spelling(item) == fold_spelling(word)]
        if stored_set.intersection(variants):
            raise InputError(
                f"`remove` (--remove) lists {word!r}, which could be any of "
                f"{format_truncated_list(variants)}. List the exact spelling."
            )
    matches, missing_words = {}, []
    for word in dict.fromkeys(map(normalize_unicode, listed_words)):
        spellings = [item for item in selection.matches.get(word, [word]) if item in stored_set]
        if not spellings:
            missing_words.append(word)
        elif spellings != [word]:
            matches[word] = spellings
    return words, IngestReport(matches=matches, missing=missing_words)


def drop_words(content: ReadResult, words: Collection[str], modality_name: str) -> ReadResult:
    """Remove words from a modality's content, in memory.

    Parameters
    ----------
    content
        The words, vectors and details.
    words
        Some of its words.
    modality_name
        The modality's head reference, such as `input/text`, for the error message.

    Returns
    -------
    ReadResult
        A copy of `content` with the same dimensions. A graph also loses the words' edges.

    Raises
    ------
    InputError
        If no word, or no edge of a graph, would remain.
    """
    modality, word_set = content.modality, set(words)
    is_kept = np.array([word not in word_set for word in modality.words])
    if not is_kept.any():
        raise InputError(
            f"`remove` (--remove) lists every word of {modality_name}, and a version needs at "
            f"least one. To delete the modality, use `wordstrata delete {modality_name}`."
        )
    if modality.given_edges is None:
        modality = Modality(list(compress(modality.words, is_kept)), modality.vectors[is_kept])
    else:
        modality = remove_graph_words(modality, word_set)
    details = {word: fields for word, fields in content.details.items() if word not in word_set}
    return replace(content, modality=modality, details=details)
