"""Encoding of the messages between ranks."""

import json
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from wordstrata import HMSGE, InputError, Run, StoreError, Tuned
from wordstrata.core.query_result import QueryResult
from wordstrata.embedding.codec import decode_message, encode_message
from wordstrata.graphstore.version_reader import DamagedVersionError
from wordstrata.services.rank_types import register_result_types

SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
KEYS = SCALARS | st.just("tensor") | st.tuples(st.text(), st.integers())
VALUES = st.recursive(
    SCALARS,
    lambda items: st.lists(items) | st.tuples(items, items) | st.dictionaries(KEYS, items),
    max_leaves=10,
)


def encode_and_decode(message):
    return decode_message(*encode_message(message))


@given(VALUES)
def test_decode_message_with_builtin_values_restores_them(value):
    assert repr(encode_and_decode(value)) == repr(value)


def test_encode_message_with_repeated_tensor_lists_it_once():
    first, second = torch.ones(2), torch.zeros(3)
    document, tensors = encode_message([first, second, first])
    assert len(tensors) == 2
    assert list(map(len, decode_message(document, tensors))) == [2, 3, 2]


def test_decode_message_with_generator_continues_its_stream():
    generator = np.random.default_rng([1, 2])
    generator.integers(5, dtype=np.uint32)
    assert (
        encode_and_decode(generator).permutation(50).tolist() == generator.permutation(50).tolist()
    )


def test_decode_message_with_tuned_restores_frames_settings_and_run():
    register_result_types()
    rows = [["a", 1, 0.5, None, {"joint.mu": 0.7}], ["b", 2, None, None, {}]]
    columns = ["text", "integer", "float", "null", "dict"]
    frame = QueryResult(columns, rows, {"ref": "base"}).to_dataframe()
    run = Run(**{field.name: [{"word": field.name}] for field in fields(Run)})
    method = HMSGE(joint=replace(HMSGE().joint, mu=0.7))
    result = encode_and_decode(
        Tuned(method=method, changes={}, scores=frame, trials=frame, held_out=["owl"], run=run)
    )
    pd.testing.assert_frame_equal(result.scores, frame)
    assert (result.method, result.run, result.trials.attrs) == (method, run, {"ref": "base"})
    parent = HMSGE.paper()
    expected = replace(parent, joint=replace(parent.joint, mu=0.7))
    assert result.method.inherit_settings(parent) == expected


@pytest.mark.parametrize("error_type", [InputError, DamagedVersionError])
def test_decode_message_with_error_restores_class_and_message(error_type):
    error = encode_and_decode(error_type("The message."))
    assert (type(error), str(error)) == (error_type, "The message.")


def test_decode_message_with_undefined_error_class_returns_its_base():
    document, _ = encode_message(DamagedVersionError("The message."))
    document = document.replace(b"DamagedVersionError", b"OtherError")
    assert type(decode_message(document, [])) is StoreError


@pytest.mark.parametrize("value", [Path(), print, {1}, ValueError()])
def test_encode_message_with_unregistered_type_raises_type_error(value):
    with pytest.raises(TypeError, match="not registered"):
        encode_message([value])


def test_decode_message_with_unregistered_type_raises_type_error():
    with pytest.raises(TypeError, match=r"pathlib\.Path is not registered"):
        decode_message(json.dumps({"pathlib.Path": "."}).encode(), [])
