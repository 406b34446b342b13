"""Validation of training arguments against the capabilities of the method."""

import numpy as np
import pytest

from wordstrata import HMSGE, InputError, SkipGram, Workspace
from wordstrata.embedding.base import Method
from wordstrata.embedding.registry import METHOD_NAMES, get_method_class
from wordstrata.services.training.request import TrainingRequest, validate_request

FUSION_PARAMETERS = {"modalities", "words", "shuffle"}
ALL_PARAMETERS = FUSION_PARAMETERS | {"corpus", "visual", "add_words", "update", "labels"}
PARAMETERS_BY_METHOD = {
    "hmsge": FUSION_PARAMETERS | {"add_words", "update"},
    "gcn": FUSION_PARAMETERS | {"labels"},
    "skipgram": {"corpus", "visual"},
}


@pytest.mark.parametrize("method_name", METHOD_NAMES)
def test_validate_request_accepts_only_parameters_of_method(method_name):
    method = get_method_class(method_name)()
    for parameter in ALL_PARAMETERS:
        request = TrainingRequest(name="run", **{parameter: True})
        if parameter in PARAMETERS_BY_METHOD.get(method_name, FUSION_PARAMETERS):
            assert validate_request(method, request) == request
        else:
            with pytest.raises(InputError, match=f"`{parameter}`.* not apply.*'{method_name}'"):
                validate_request(method, request)


@pytest.mark.parametrize("method", ["hmsge", HMSGE, Method(), None], ids=repr)
def test_train_with_unregistered_method_raises(tmp_path, method):
    with pytest.raises(InputError, match="`method` must be"):
        Workspace(tmp_path / "absent").train(method, "run")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"update": "false"}, "`update` must be True or False, not 'false'"),
        ({"update": True, "add_words": "all"}, "`update`.* cannot be combined with `add_words`"),
        ({"tag": "run"}, "`tag`.* must differ from `name`"),
        ({"tag": "a b"}, "not a valid tag name"),
    ],
)
def test_train_with_invalid_update_or_tag_raises(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        Workspace(tmp_path / "absent").train(HMSGE(), "run", from_="base", **arguments)


@pytest.mark.parametrize("seed", [-1, 2**63, 1.5, "1"])
def test_validate_request_with_invalid_seed_raises(seed):
    with pytest.raises(InputError, match=f"`seed`.* not {seed!r}"):
        validate_request(HMSGE(), TrainingRequest(name="run", seed=seed))


def test_validate_request_converts_numpy_seed():
    seed = validate_request(HMSGE(), TrainingRequest(name="run", seed=np.int64(0))).get_seed(5)
    assert (seed, type(seed)) == (0, int)


def test_train_with_invalid_keep_raises(tmp_path):
    with pytest.raises(InputError, match=r"`keep`.*'all' or 'final', not 'some'"):
        Workspace(tmp_path / "absent").train(HMSGE(), "base", keep="some")


def test_train_skipgram_with_invalid_argument_creates_no_workspace(tmp_path, write_file):
    corpus_path = write_file("corpus.txt", "owl hawk harp\n")
    with pytest.raises(InputError, match="`seed`"):
        Workspace(tmp_path / "absent").train(SkipGram(), "base", corpus=corpus_path, seed=-1)
    assert not (tmp_path / "absent").exists()
