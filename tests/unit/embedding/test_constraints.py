"""Edit constraints on unit vectors."""

import numpy as np
import pandas as pd
import torch
from hypothesis import given
from hypothesis import strategies as st

from support.samples import WORDS, find_nearest_words
from support.synthetic import make_clustered_features
from support.training import satisfies_edits
from wordstrata.core.arrays import normalize_rows
from wordstrata.core.constants import EditKind
from wordstrata.embedding.constraints import apply_edit_constraints


@given(seed=st.integers(0, 99), dimensions=st.integers(10, 58), pair_count=st.integers(1, 12))
def test_apply_edit_constraints_satisfies_edits_and_moves_only_their_words(
    seed, dimensions, pair_count
):
    vectors = normalize_rows(make_clustered_features(len(WORDS), dimensions, seed)["text"])
    vectors[1] = vectors[0]  # A cut must separate even identical vectors.
    sampled_words = np.random.default_rng(seed).permutation(WORDS[2:])[: 2 * pair_count]
    pairs = sorted(tuple(sorted(pair)) for pair in sampled_words.reshape(-1, 2).tolist())
    links, cuts = pairs[::2], [("w00", "w01"), *pairs[1::2]]
    edits = dict.fromkeys(links, EditKind.LINK) | dict.fromkeys(cuts, EditKind.CUT)
    result = apply_edit_constraints(torch.from_numpy(vectors), WORDS, edits, 10).numpy()
    assert satisfies_edits(find_nearest_words(pd.DataFrame(result, WORDS)), links, cuts)
    is_unedited = ~np.isin(WORDS, list(edits))
    assert np.array_equal(result[is_unedited], vectors[is_unedited])
