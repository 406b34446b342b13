"""Hold a corpus as token ids in memory, and split the pooled text of two corpora at random."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import BoolArray, Int64Array, find_row_indices
from wordstrata.core.constants import LINE_END_TOKEN, RARE_TOKEN
from wordstrata.core.records import Corpus

type _TokenIds = NDArray[np.int32]

# Topics cluster in documents, so a block must be longer than a document.
_BLOCKS_PER_CORPUS = 32
_MAX_COUNT_RATIO = 2


@dataclass(frozen=True, eq=False)
class TokenText:
    """Running text without a frequency threshold.

    Attributes
    ----------
    words
        The word of each token id.
    token_ids
        The text, with `LINE_END_TOKEN` after each line and `RARE_TOKEN` for a masked token.
    """

    words: list[str]
    token_ids: _TokenIds

    @classmethod
    def from_corpus(cls, corpus: Corpus) -> Self:
        """Read all the token ids of `corpus` into memory."""
        return cls(corpus.words, corpus.read_tokens(0, corpus.length))

    @cached_property
    def counts(self) -> Int64Array:
        """The frequency of each word."""
        return np.bincount(self.token_ids[self.token_ids >= 0], minlength=len(self.words))

    def get_counts(self, words: list[str]) -> Int64Array:
        """Return the frequency of each of `words`, which is 0 for an unknown word."""
        return np.append(self.counts, 0)[find_row_indices(self.words, words)]

    def reindex_words(self, words: list[str]) -> Self:
        """Return the text with ids that index `words`, and `RARE_TOKEN` for any other word."""
        row_indices = find_row_indices(words, self.words)
        # The two negative ids index the end of the table.
        id_table = np.append(np.where(row_indices < 0, RARE_TOKEN, row_indices), [0, 0])
        id_table[[LINE_END_TOKEN, RARE_TOKEN]] = LINE_END_TOKEN, RARE_TOKEN
        return type(self)(words, id_table.astype(np.int32)[self.token_ids])

    def build_corpus(self, min_count: int) -> Corpus:
        """Return the corpus that a scan of this text with `min_count` gives."""
        counts = self.counts.tolist()
        indices = np.flatnonzero(self.counts >= min_count).tolist()
        indices.sort(key=lambda index: (-counts[index], self.words[index]))
        text = self.reindex_words([self.words[index] for index in indices])
        return _InMemoryCorpus(
            words=text.words,
            counts=self.counts[indices],
            min_count=min_count,
            token_count=int(np.count_nonzero(self.token_ids != LINE_END_TOKEN)),
            length=len(self.token_ids),
            token_ids=text.token_ids,
        )


@dataclass(kw_only=True, eq=False)
class _InMemoryCorpus:
    words: list[str]
    counts: Int64Array
    min_count: int
    token_count: int
    length: int
    token_ids: _TokenIds

    def read_tokens(self, start: int, count: int) -> _TokenIds:
        return self.token_ids[start : start + count].copy()  # The kernel overwrites its chunk.


def stack_counts(texts: Iterable[TokenText], words: list[str]) -> Int64Array:
    """Return the frequency of each of `words` in each text, shape (word_count, text_count)."""
    return np.stack([text.get_counts(words) for text in texts], 1)


def resplit_texts(
    texts: tuple[TokenText, TokenText], min_counts: tuple[int, int], rng: np.random.Generator
) -> tuple[TokenText, TokenText]:
    """Pool two texts, permute contiguous blocks of the pool, and split it at the original sizes.

    Pooling equalises a word's two frequencies, which would hide the noise of a word that is rare
    in one text only. So where a word of both vocabularies becomes more than twice as frequent as
    in the original text, random tokens of it are masked to restore that frequency.

    Parameters
    ----------
    texts
        The two texts. Blocks ignore line ends, so a text may be one line.
    min_counts
        The frequency that a word needs to be in each text's vocabulary.
    rng
        The source of the permutation and of the masks.

    Returns
    -------
    tuple
        The text that replaces each of `texts`.
    """
    words = list(dict.fromkeys(texts[0].words + texts[1].words))
    first, second = (text.reindex_words(words) for text in texts)
    split_index = len(first.token_ids)
    block_length = max(1, min(split_index, len(second.token_ids)) // _BLOCKS_PER_CORPUS)
    blocks = [
        block
        for text in (first, second)
        for block in np.array_split(text.token_ids, len(text.token_ids) // block_length)
    ]
    pooled_ids = np.concatenate([blocks[index] for index in rng.permutation(len(blocks))])
    is_shared = (first.counts >= min_counts[0]) & (second.counts >= min_counts[1])
    return (
        _mask_excess(TokenText(words, pooled_ids[:split_index]), first.counts, is_shared, rng),
        _mask_excess(TokenText(words, pooled_ids[split_index:]), second.counts, is_shared, rng),
    )


def _mask_excess(
    text: TokenText, target_counts: Int64Array, is_eligible: BoolArray, rng: np.random.Generator
) -> TokenText:
    """Reduce each eligible word that is far above its target count to it, in `text.token_ids`."""
    has_excess = is_eligible & (text.counts > _MAX_COUNT_RATIO * target_counts)
    token_ids = text.token_ids
    positions = rng.permutation(np.flatnonzero(np.append(has_excess, [False, False])[token_ids]))
    positions = positions[np.argsort(token_ids[positions], kind="stable")]
    sorted_ids = token_ids[positions]
    ranks = np.arange(len(positions)) - np.searchsorted(sorted_ids, sorted_ids)
    token_ids[positions[ranks >= target_counts[sorted_ids]]] = RARE_TOKEN
    return TokenText(text.words, token_ids)
