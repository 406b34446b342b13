"""The planning of fusion runs that needs no database."""

import pytest

from support.training import make_version
from wordstrata import HMSGE, SVD, InputError
from wordstrata.core.constants import StartKind
from wordstrata.services.training.fusion_plan import parse_shuffle, resolve_start_kind
from wordstrata.services.training.plan import RunOrigin
from wordstrata.services.training.request import TrainingRequest
from wordstrata.services.training.run_record import build_run_record


def resolve_continuation(method, graph, **arguments):
    """Return the start kind of a request to continue `graph` of an HM-SGE run."""
    origin = RunOrigin(make_version("base", graph), build_run_record("base", HMSGE(), 0, {}))
    request = TrainingRequest(name="next", from_="base", **arguments)
    return resolve_start_kind(method, request, origin)


@pytest.mark.parametrize(
    ("graph", "arguments", "expected_kind"),
    [
        ("text", {}, StartKind.MODALITIES),
        ("joint", {}, StartKind.JOINT),
        ("joint", {"add_words": "all", "modalities": "text"}, StartKind.NEW_WORDS),
        ("joint", {"update": True, "modalities": "text", "words": "all"}, StartKind.UPDATE),
    ],
)
def test_resolve_start_kind_depends_on_graph_and_add_words(graph, arguments, expected_kind):
    assert resolve_continuation(HMSGE(), graph, **arguments) == expected_kind


@pytest.mark.parametrize("parameter", ["words", "shuffle", "labels", "modalities"])
def test_resolve_start_kind_with_inherited_input_overridden_raises(parameter):
    with pytest.raises(InputError, match=f"`{parameter}`.*`from_`"):
        resolve_continuation(HMSGE(), "joint", **{parameter: "text"})


def test_resolve_start_kind_with_other_method_raises():
    with pytest.raises(InputError, match=r"trained by hmsge.*--modalities text=base"):
        resolve_continuation(SVD(), "joint")


def test_resolve_start_kind_adding_words_to_modality_graph_raises():
    with pytest.raises(InputError, match=r"`add_words`.*joint graph.*base/text@0"):
        resolve_continuation(HMSGE(), "text", add_words="all")


@pytest.mark.parametrize(
    ("shuffle", "expected_names"),
    [(None, []), ("visual, text", ["text", "visual"]), (["text"], ["text"])],
)
def test_parse_shuffle_returns_sorted_names(shuffle, expected_names):
    assert parse_shuffle(shuffle, ["text", "visual"]) == expected_names


def test_parse_shuffle_with_unknown_modality_raises():
    with pytest.raises(InputError, match=r"`shuffle`.* names 'sound'"):
        parse_shuffle("sound", ["text", "visual"])
