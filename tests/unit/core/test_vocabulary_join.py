"""The outer join of several vocabularies."""

from hypothesis import given
from hypothesis import strategies as st

from wordstrata.core.vocabulary import compute_match_key
from wordstrata.core.vocabulary_join import join_vocabularies

SPELLINGS = st.sampled_from(
    ["a", "A", "a_(x)", "A_(x)", "a_(y)", "a (x)", "b c", "b_c", "B_c", "d"]
)


def list_joined_spellings(**words_by_modality):
    """Return each joined word's spelling in every modality, or None where it is absent."""
    join = join_vocabularies(words_by_modality)
    return {
        word: [
            words[row_index] if (row_index := join.row_indices[modality][index]) >= 0 else None
            for modality, words in words_by_modality.items()
        ]
        for index, word in enumerate(join.words)
    }


def test_join_vocabularies_with_senses_matches_each_to_untagged_word():
    assert list_joined_spellings(
        text=["bat", "owl"], visual=["bat_(animal)", "bat_(baseball)"]
    ) == {
        "bat_(animal)": ["bat", "bat_(animal)"],
        "bat_(baseball)": ["bat", "bat_(baseball)"],
        "owl": ["owl", None],
    }


def test_join_vocabularies_with_case_variants_merges_only_undistinguished_ones():
    assert list_joined_spellings(text=["B", "b", "mars"], visual=["Mars", "b"]) == {
        "B": ["B", None],
        "b": ["b", "b"],
        "mars": ["mars", "Mars"],
    }


@given(st.lists(st.sets(SPELLINGS, min_size=1).map(sorted), min_size=1, max_size=3))
def test_join_vocabularies_keeps_every_row_and_matches_only_variants(vocabularies):
    spellings_by_word = list_joined_spellings(
        **{f"modality{index}": words for index, words in enumerate(vocabularies)}
    )
    for index, words in enumerate(vocabularies):
        assert {spellings[index] for spellings in spellings_by_word.values()} - {None} == set(words)
    for word, spellings in spellings_by_word.items():
        assert set(map(compute_match_key, filter(None, spellings))) == {compute_match_key(word)}
