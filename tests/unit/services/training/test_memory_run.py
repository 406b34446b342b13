"""`fit_embedding` without a database. tests/integration compares it with stored runs."""

import numpy as np
import pandas as pd
import pytest

from support.samples import WORDS, make_features
from wordstrata import CCA, GCN, Concat, InputError, SkipGram, Source, fit_embedding

FEATURES = make_features()


def test_fit_embedding_with_reader_options_equals_the_plain_source(tmp_path):
    np.save(tmp_path / "text.npy", np.array(list(FEATURES["text"].values()))[::-1])
    source = Source(tmp_path / "text.npy", row_words=WORDS[::-1])
    vectors = fit_embedding(Concat(), {"visual": FEATURES["visual"], "text": source})
    pd.testing.assert_frame_equal(vectors, fit_embedding(Concat(), FEATURES), check_exact=True)


def test_fit_embedding_with_absent_listed_word_logs_it(caplog):
    vectors = fit_embedding(Concat(), FEATURES, words=[*WORDS[:9], "unicorn"])
    assert list(vectors.index) == WORDS[:9]
    assert caplog.messages == ["No modality has 'unicorn' of `words`."]


@pytest.mark.parametrize(
    ("method", "modalities", "options", "message"),
    [
        (Concat(), "text.vec", {}, "`modalities` must map the name"),
        (Concat(), {}, {}, "`modalities` must map the name"),
        (Concat(), {"joint": FEATURES["text"]}, {}, "'joint' is reserved"),
        (Concat(), {"text": {"owl": [1, np.inf]}}, {}, r"Cannot read `modalities\['text'\]`"),
        (Concat(), FEATURES, {"seed": -1}, "`seed`"),
        (Concat(), FEATURES, {"device": "tpu"}, "`device`"),
        (Concat(), FEATURES, {"shuffle": "audio"}, "`shuffle`"),
        (Concat(), FEATURES, {"corpus": ["a b"]}, "`corpus` .* does not apply"),
        (CCA(), {"text": FEATURES["text"]}, {}, "needs at least 2 modalities"),
        (GCN(), FEATURES, {}, "trains a classifier"),
        (SkipGram(), {"text": "corpus.txt"}, {}, "which is passed as `corpus`"),
    ],
)
def test_fit_embedding_with_invalid_argument_raises_input_error(
    method, modalities, options, message
):
    with pytest.raises(InputError, match=message):
        fit_embedding(method, modalities, **options)
