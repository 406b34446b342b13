"""Tests of word tokenisation."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordstrata.ingest.formats.tokenizer import MAX_WORD_LENGTH, normalize_token, tokenize_chunk

TEXT = st.text(st.sampled_from("aAbİßΣé\u0301’'-._,()1 \u00a0\u00ad\t\n"), max_size=60)


@pytest.mark.parametrize(
    "word", ["ice_cream", "bat_(animal)", "t-shirt", "3.14", "1,000", "u.s", "हिन्दी", "null"]
)
def test_tokenize_chunk_internal_punctuation_stays_in_word(word):
    assert tokenize_chunk(f"({word.upper()}).") == [word]


@given(st.one_of(TEXT, st.text(max_size=8)))
def test_tokenize_chunk_own_output_is_unchanged(text):
    """The corpus scanner relies on this when it looks up a chunk among the known words."""
    for chunk in text.split():
        words = tokenize_chunk(chunk)
        assert [tokenize_chunk(word) for word in words] == [[word] for word in words]


@pytest.mark.parametrize("tokenize", [tokenize_chunk, normalize_token])
def test_tokenizers_token_over_max_length_is_dropped(tokenize):
    longest_word = "a" * MAX_WORD_LENGTH
    assert tokenize(longest_word) == [longest_word]
    assert tokenize(longest_word + "a") == []
