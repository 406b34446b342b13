"""`predict` selects predictors that lack the answers, and predicts only the unrated words."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from support.corpus import TRUE_VECTORS, WORDS, generate_lines, make_small_skipgram
from wordstrata import Concat, InputError, NotFoundError
from wordstrata.services.image_matching import compute_held_out_mask

RNG = np.random.default_rng(0)
LATENT = pd.DataFrame(TRUE_VECTORS[:60], WORDS[:60])
NORMS = (LATENT.iloc[:, :3] * [1, 10, 100] + 500).set_axis(["size", "=speed", "weight"], axis=1)
RATED_WORDS, UNRATED_WORDS = WORDS[:45], WORDS[45:60]
TEXT, VISUAL, TARGET = "input/text@0", "input/visual@0", "input/norms@0"


@pytest.fixture(scope="module")
def ws(module_workspace):
    """`visual` lacks the last five words, and `norms` the last 15. It spells them in capitals."""
    text, visual = (LATENT @ RNG.normal(size=(6, 9)) + RNG.normal(0, 0.1, (60, 9)) for _ in "tv")
    module_workspace.ingest(text, "text")
    module_workspace.ingest(visual[:55], "visual")
    module_workspace.ingest(NORMS.loc[RATED_WORDS].rename(str.upper), "norms")
    module_workspace.train(Concat(), "base")
    return module_workspace


def test_predict_from_run_uses_other_inputs_of_each_word(ws):
    result = ws.predict("norms", from_="base")
    assert (result.target, result.predictors) == (TARGET, [TEXT, VISUAL])
    assert list(result.excluded) == [TARGET]
    assert list(result.predictions.index) == UNRATED_WORDS
    assert list(result.predictions) == list(result.scores["feature"]) == list(NORMS)
    assert r2_score(NORMS.loc[UNRATED_WORDS], result.predictions) > 0.9
    assert result.models[["predictors", "words", "rated"]].to_numpy().tolist() == [
        [[TEXT, VISUAL], 10, 45],
        [[TEXT], 5, 45],
    ]
    assert list(result.predicted["model"]) == [0] * 10 + [1] * 5
    assert result.summary["rmse"] ** 2 == pytest.approx(result.models["rmse"] ** 2 @ [2 / 3, 1 / 3])
    from_text = ws.predict("input/norms@0", from_="input/text", words=["W059", "w000", "absent"])
    assert (from_text.matches, from_text.missing) == ({"W059": ["w059"]}, ["absent"])
    assert from_text.predictions.to_numpy() == pytest.approx(result.predictions[-1:].to_numpy())


def test_predict_command_writes_both_files_and_replaces_them(ws, run_cli):
    arguments = ["predict", "norms", "out.csv", "--from", "input/text", "--uncertainty", "se.csv"]
    assert "Wrote se.csv." in run_cli(*arguments).stdout
    output, expected = run_cli(*arguments, "--json").json, ws.predict("norms", from_="input/text")
    assert output["scores"] == expected.scores.to_dict("records")
    assert (output["words"], "predictions" in output) == (15, False)
    for name, table in (("out.csv", expected.predictions), ("se.csv", expected.uncertainty)):
        written = pd.read_csv(name, index_col="word")
        assert list(written) == ["size", "'=speed", "weight"]
        assert np.array_equal(written.to_numpy(np.float32), table)


def test_predict_from_run_of_rated_words_scores_and_predicts_none(ws, tmp_path):
    ws.train(Concat(), "shared", modalities="text,norms", words="shared")
    result = ws.predict("norms", tmp_path / "out.csv", from_="shared")
    assert (result.words, len(pd.read_csv(result.path))) == (0, 0)
    assert result.summary["r2"] > 0.9
    assert "'all'" in result.note
    assert ws.predict("norms", from_="shared", words="all").words == 15


def test_predict_from_grounded_skipgram_uses_only_held_out_words(ws):
    options = {"corpus": generate_lines(100), "visual": "norms", "keep": "final"}
    ws.train(make_small_skipgram(epochs=1, hold_out=0.5), "held", **options)
    rated_words = list(ws.vectors("held").index.intersection(RATED_WORDS))
    assert ws.predict("norms", from_="held").rated == compute_held_out_mask(rated_words, 0.5).sum()


def test_predict_numeric_attribute_as_one_feature(ws):
    table = NORMS.loc[RATED_WORDS, ["weight"]].assign(kind="thing")
    ws.annotate(table.reset_index(names="word"))
    result = ws.predict("weight", from_="input/text")
    assert (result.target, list(result.predictions)) == (None, ["weight"])
    assert r2_score(NORMS.loc[UNRATED_WORDS, "weight"], result.predictions) > 0.9
    with pytest.raises(InputError, match="'thing', not a single number"):
        ws.predict("kind", from_="input/text")


def test_predict_rejects_edited_target_and_too_few_rated_words(ws):
    ws.edge_link("W000", "W001", at="input/norms", tag="edited")
    with pytest.raises(InputError, match="'norms' itself"):
        ws.predict("norms", from_="edited")
    ws.ingest(NORMS[:5], "few")
    with pytest.raises(InputError, match="at least 6 rated words in input/text@0, but there are 5"):
        ws.predict("few", from_="input/text")


@pytest.mark.parametrize(
    ("modality", "options", "error", "message"),
    [
        ("norms", {"from_": "input/norms"}, InputError, "'norms' itself"),
        ("norms", {"from_": "base", "vectors": True}, InputError, "inflate"),
        ("norms", {"from_": "base", "seed": -1}, InputError, "`seed`"),
        ("base/joint", {"from_": "base"}, InputError, "learnt version"),
        ("no such name", {"from_": "base"}, NotFoundError, "'norms'"),
    ],
)
def test_predict_with_invalid_argument_raises(ws, modality, options, error, message):
    with pytest.raises(error, match=message):
        ws.predict(modality, **options)
