"""Scan a text corpus once, into a temporary file of token ids that every epoch reads."""

import hashlib
import json
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import IO, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wordstrata.core.arrays import Int64Array
from wordstrata.core.constants import LINE_END_TOKEN, RARE_TOKEN
from wordstrata.core.errors import InputError
from wordstrata.core.progress import Advance
from wordstrata.ingest.formats.corpus_source import CorpusSource
from wordstrata.ingest.formats.tokenizer import normalize_token, tokenize_chunk
from wordstrata.ingest.io.memory import convert_memory_error
from wordstrata.ingest.io.prefetch import prefetch_items

MAX_DISTINCT_WORDS = 50_000_000
TOKENS_PER_MIN_COUNT = 4_000_000
"""The default `min_count` grows by one for this many tokens, so that the vocabulary of a large
corpus stays small enough to store in full."""

type _Int32Array = NDArray[np.int32]
type _Tokenizer = Callable[[str], list[str]]

_LOWEST_DEFAULT_MIN_COUNT = 5
_ID_BYTES = 4
_LINE_END_MARKER = "\0"  # `CorpusSource` rejects text that contains this character.


class _ScanIds(dict[str, int]):
    """Assigns each word a scan id, in order of first lookup. The line end has id 0."""

    def __init__(self) -> None:
        super().__init__({_LINE_END_MARKER: 0})

    def __missing__(self, word: str) -> int:
        scan_id = self[word] = len(self)
        return scan_id


@dataclass(eq=False, kw_only=True)
class ScannedCorpus:
    """A `Corpus` whose tokens are in a temporary file. Create one with `from_source`.

    Attributes
    ----------
    words
        The vocabulary, by descending frequency and then in code point order.
    counts, min_count, token_count, length
        See `Corpus`.
    hash
        The SHA-256 of the tokens and the vocabulary. It does not depend on the files' names,
        encoding or compression.
    """

    words: list[str] = field(repr=False)
    counts: Int64Array
    min_count: int
    token_count: int
    length: int
    hash: str
    _scan_id_file: IO[bytes] = field(repr=False)
    _token_id_by_scan_id: _Int32Array = field(repr=False)

    @classmethod
    @convert_memory_error("count the words of the corpus")
    def from_source(
        cls,
        source: CorpusSource,
        min_count: int | None,
        advance: Advance,
        *,
        tokenised: bool,
        keep_rare_words: bool = False,
    ) -> Self:
        """Tokenise a text, and count its words.

        Parameters
        ----------
        source
            The text. The end of a file also ends a line.
        min_count
            The frequency below which a word is left out of the vocabulary. If None, it is derived
            from the number of tokens.
        advance
            Receives the number of tokens in each block of text.
        tokenised
            Whether to split on whitespace only, preserving case and punctuation.
        keep_rare_words
            Whether `words`, `counts` and `read_tokens` include the words below `min_count`. It
            does not affect `hash`.

        Returns
        -------
        ScannedCorpus
            Its temporary file is deleted when it is garbage-collected.

        Raises
        ------
        InputError
            If the text cannot be read or decoded, it has over `MAX_DISTINCT_WORDS` distinct words,
            or memory or temporary disk space runs out.
        """
        tokenize = normalize_token if tokenised else tokenize_chunk
        with ExitStack() as stack:
            with _convert_write_errors():
                scan_id_file = stack.enter_context(tempfile.TemporaryFile(buffering=0))
            all_words, counts, digest = _scan_source(source, tokenize, scan_id_file, advance)
            length = int(counts.sum())
            token_count = length - int(counts[0])
            min_count = min_count or _compute_default_min_count(token_count)
            vocabulary_ids, words, token_ids = _build_vocabulary(all_words, counts, min_count)
            digest.update(token_ids.data)
            digest.update(json.dumps(words).encode())
            if keep_rare_words:
                vocabulary_ids, words, token_ids = _build_vocabulary(all_words, counts, 1)
            corpus = cls(
                words=words,
                counts=counts[vocabulary_ids],
                min_count=min_count,
                token_count=token_count,
                length=length,
                hash=digest.hexdigest(),
                _scan_id_file=scan_id_file,
                _token_id_by_scan_id=token_ids,
            )
            weakref.finalize(corpus, stack.pop_all().close)
        return corpus

    def read_tokens(self, start: int, count: int) -> NDArray[np.int32]:
        """Return up to `count` token ids from `start`, with `RARE_TOKEN` and `LINE_END_TOKEN`."""
        self._scan_id_file.seek(_ID_BYTES * start)
        scan_ids = np.frombuffer(self._scan_id_file.read(_ID_BYTES * count), np.int32)
        return self._token_id_by_scan_id.take(scan_ids)


def _scan_source(
    source: CorpusSource, tokenize: _Tokenizer, output_file: IO[bytes], advance: Advance
) -> tuple[list[str], Int64Array, hashlib._Hash]:
    """Write the scan ids of `source`, and return each id's word and count, and the ids' digest."""
    scan_ids, counts, digest = _ScanIds(), np.zeros(1, np.int64), hashlib.sha256()
    for id_block in _iter_id_blocks(source, tokenize, scan_ids):
        with _convert_write_errors():
            id_block.tofile(output_file)
        digest.update(id_block.data)
        counts, previous_counts = np.bincount(id_block, minlength=len(scan_ids)), counts
        counts[: len(previous_counts)] += previous_counts
        advance(int(np.count_nonzero(id_block)))
        if len(scan_ids) > MAX_DISTINCT_WORDS:
            raise InputError(
                f"`corpus` (--corpus) has over {MAX_DISTINCT_WORDS:,} distinct words. Check that "
                "it is running text, or train on part of it."
            )
    return list(scan_ids), counts, digest


@contextmanager
def _convert_write_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {tempfile.gettempdir()}: {error}. Training needs {_ID_BYTES} bytes "
            "there for each token of the corpus. Set TMPDIR to another directory."
        ) from None


def _compute_default_min_count(token_count: int) -> int:
    return max(_LOWEST_DEFAULT_MIN_COUNT, -(-token_count // TOKENS_PER_MIN_COUNT))


def _build_vocabulary(
    words: list[str], counts: Int64Array, min_count: int
) -> tuple[list[int], list[str], _Int32Array]:
    """Rank the words with at least `min_count` tokens.

    Return their scan ids and their spellings in that order, and the token id of every scan id.
    """
    frequencies = counts.tolist()
    scan_ids: list[int] = (np.flatnonzero(counts[1:] >= min_count) + 1).tolist()
    scan_ids.sort(key=lambda scan_id: (-frequencies[scan_id], words[scan_id]))
    token_ids = np.full(len(words), RARE_TOKEN, np.int32)
    token_ids[[0, *scan_ids]] = [LINE_END_TOKEN, *range(len(scan_ids))]
    return scan_ids, [words[scan_id] for scan_id in scan_ids], token_ids


def _iter_id_blocks(
    source: CorpusSource, tokenize: _Tokenizer, scan_ids: _ScanIds
) -> Iterator[_Int32Array]:
    """Yield blocks of scan ids, with a single 0 after each line that has a word."""
    previous_id = 0
    text_blocks = source.iter_text_blocks()
    if source.files:  # Reading, splitting and the id lookup form a pipeline of three threads.
        chunk_blocks = prefetch_items(map(_split_chunks, prefetch_items(text_blocks)))
    else:  # An iterable may be bound to the calling thread, as an SQLite cursor is.
        chunk_blocks = map(_split_chunks, text_blocks)
    for chunks in chunk_blocks:
        ids_by_chunk = _look_up_chunks(chunks.dictionary.to_pylist(), tokenize, scan_ids)
        block_ids = np.from_dlpack(ids_by_chunk.take(chunks.indices).flatten())
        ids = np.concatenate([[previous_id], block_ids], dtype=np.int32)
        previous_id = ids[-1]
        yield ids[1:][(ids[1:] | ids[:-1]) != 0]


def _split_chunks(text: str) -> pa.DictionaryArray:
    """Split on ASCII whitespace, and dictionary-encode the chunks, line ends included."""
    data = text.replace("\n", f" {_LINE_END_MARKER} ").encode()
    offsets = np.array([0, len(data)], np.int32)
    marked_text = pa.StringArray.from_buffers(1, pa.py_buffer(offsets), pa.py_buffer(data))
    return pc.ascii_split_whitespace(marked_text).flatten().dictionary_encode()


def _look_up_chunks(chunks: list[str], tokenize: _Tokenizer, scan_ids: _ScanIds) -> pa.ListArray:
    """Return the scan ids of each chunk's words. A chunk that is a known word is not tokenised."""
    chunk_ids = np.fromiter(map(scan_ids.get, chunks, repeat(-1)), np.int32, len(chunks))
    unknown_indices = np.flatnonzero(chunk_ids < 0)
    word_lists = [tokenize(chunks[index]) for index in unknown_indices.tolist()]
    word_counts = np.ones(len(chunks), np.int32)
    word_counts[unknown_indices] = list(map(len, word_lists))
    ids = chunk_ids.repeat(word_counts)
    ids[ids < 0] = list(map(scan_ids.__getitem__, chain.from_iterable(word_lists)))
    offsets = np.append(0, word_counts).cumsum(dtype=np.int32)
    return pa.ListArray.from_arrays(_wrap_int32_array(offsets), _wrap_int32_array(ids))


def _wrap_int32_array(values: _Int32Array) -> pa.Array:
    """Return an Arrow view of `values`. `pa.array` and `Array.to_numpy` would import pandas."""
    return pa.Array.from_buffers(pa.int32(), len(values), [None, pa.py_buffer(values)])
