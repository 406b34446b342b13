"""Tests of the default prompt of a text model."""

import pytest

from wordstrata.ingest.pretrained.prompts import get_default_prompt


@pytest.mark.parametrize(
    ("model_name", "prompts", "default_prompt_name", "expected_prompt"),
    [
        ("intfloat/multilingual-e5-large", {}, None, "query: "),
        ("intfloat/multilingual-e5-large-instruct", {}, None, ""),
        ("/e5-base/other", {}, None, ""),
        ("intfloat/e5-base", {"custom": "a: ", "STS": "s: "}, "custom", "a: "),
        ("model", {"query": "q: ", "document": "d: ", "STS": "s: "}, None, "s: "),
        ("model", {"query": "q: ", "passage": "p: "}, None, "q: "),
        ("model", {"query": "Search for: ", "document": ""}, None, ""),
    ],
)
def test_get_default_prompt_model_family_gives_symmetric_prefix(
    model_name, prompts, default_prompt_name, expected_prompt
):
    assert get_default_prompt(model_name, "", prompts, default_prompt_name) == expected_prompt
