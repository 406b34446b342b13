"""The validation of a skip-gram run's arguments against the store and the corpus."""

import pytest

from support.corpus import VISUAL_FEATURES, WORDS, make_small_skipgram, write_corpus
from wordstrata import HMSGE, InputError, NotFoundError
from wordstrata.services.training import skipgram_plan

METHOD = make_small_skipgram()


@pytest.fixture(scope="module")
def corpus_directory(module_workspace, tmp_path_factory):
    """The corpus files. The workspace gets three modalities, and the run `sg` on text.txt."""
    directory = tmp_path_factory.mktemp("corpora")
    (directory / "empty.txt").touch()
    (directory / "one_word_lines.txt").write_text("a\nb\nc\n" * 9)
    corpus_path = write_corpus(directory / "text.txt", line_count=400)
    module_workspace.train(make_small_skipgram(epochs=2, vocabulary=30), "sg", corpus=corpus_path)
    module_workspace.ingest(dict(list(VISUAL_FEATURES.items())[:20]), "visual")
    module_workspace.ingest({"a": [1, 0], "b": [0, 1], "c": [1, 1]}, "disjoint")
    module_workspace.ingest({word: [1, 2] for word in WORDS[:20]}, "constant")
    return directory


@pytest.fixture
def assert_rejected(module_workspace, neo4j_server, corpus_directory, monkeypatch):
    """A function that checks that training raises an error and stores nothing."""
    monkeypatch.chdir(corpus_directory)

    def assert_training_raises(method, options, message, error_class=InputError):
        node_count = neo4j_server.count_matches()
        with pytest.raises(error_class, match=message):
            module_workspace.train(method, "new", **options)
        assert neo4j_server.count_matches() == node_count

    return assert_training_raises


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (METHOD, {}, "--corpus"),
        (METHOD, {"corpus": [["a", "sentence"], ["a", 2]]}, "Item 2 of `corpus`"),
        (METHOD, {"corpus": "empty.txt"}, "in 0 tokens"),
        (METHOD, {"corpus": "one_word_lines.txt"}, "two words"),
        (METHOD, {"corpus": "text.txt", "visual": "disjoint"}, "provides 0"),
        (METHOD, {"corpus": "text.txt", "visual": "constant"}, "zero variance"),
        (METHOD, {"corpus": "text.txt", "words": "shared"}, r"`words` \(--words\) does not apply"),
        (make_small_skipgram(variant="b"), {"corpus": "text.txt"}, "--visual"),
        (HMSGE(), {"corpus": "text.txt"}, r"`corpus` \(--corpus\) does not apply"),
    ],
)
def test_train_with_invalid_inputs_raises(assert_rejected, method, options, message):
    assert_rejected(method, options, message)


@pytest.mark.parametrize(
    ("options", "message", "error_class"),
    [
        ({"corpus": ["text.txt", "absent.txt"]}, r"absent\.txt", InputError),
        ({"corpus": "text.txt", "visual": "absent"}, "not an ingested modality", NotFoundError),
    ],
)
def test_train_with_missing_input_raises(assert_rejected, options, message, error_class):
    assert_rejected(METHOD, options, message, error_class)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (METHOD, {"from_": "sg~1"}, "has no checkpoint"),
        (METHOD, {"from_": "sg", "visual": "visual"}, "inherits the visual modality"),
        (METHOD, {"from_": "input/visual"}, "was not trained by skipgram"),
        (make_small_skipgram(dimensions=9), {"from_": "sg"}, "`dimensions` from 24 to 9"),
        (make_small_skipgram(negative=0), {"from_": "sg"}, "negative sampling"),
        (HMSGE(), {"from_": "sg"}, "--modalities text=sg"),
    ],
)
def test_train_with_invalid_continuation_raises(assert_rejected, method, options, message):
    assert_rejected(method, options, message)


def test_train_with_vocabulary_above_limit_raises(assert_rejected, monkeypatch):
    monkeypatch.setattr(skipgram_plan, "MAX_WORDS", 100)
    assert_rejected(METHOD, {"corpus": "text.txt"}, "--vocabulary")


def test_train_with_token_lists_equals_run_on_file(module_workspace, corpus_directory):
    lines = (corpus_directory / "text.txt").read_text().splitlines()
    method = make_small_skipgram(epochs=2, vocabulary=30)
    assert not module_workspace.train(method, "sg", corpus=map(str.split, lines)).changed
    assert (
        module_workspace.train(method, "lists", corpus=map(str.split, lines)).corpus["files"] == []
    )
    method = make_small_skipgram(epochs=1, vocabulary=30)
    with pytest.raises(NotFoundError, match=r"Python object.*same text again as `corpus`"):
        module_workspace.train(method, "continued", from_="lists")
    with pytest.raises(InputError, match="The iterable is not the text"):
        module_workspace.train(method, "continued", from_="lists", corpus=lines[1:])
    assert module_workspace.train(method, "continued", from_="lists", corpus=lines).changed
