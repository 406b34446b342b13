"""A signature changes with an object's parameters and code, and with nothing else."""

import json
import threading
from dataclasses import asdict
from functools import partial
from types import ModuleType

import numpy as np
import pytest
import sklearn
import torch
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from support.custom_method import Diffusion
from wordstrata import InputError
from wordstrata.embedding.registry import get_method_class, resolve_method

CLASS_SOURCE = """
from functools import cached_property
from wordstrata import IterativeMethod

def scale(values):
    return values * 2

class Scaled(IterativeMethod):
    power = 1
    activation = staticmethod(abs)
    reduction = max

    @cached_property
    def offset(self):
        return 5

    def compute_step(self, step):
        vectors = scale(np.tanh(step.features["text"]))
        if step.index:
            vectors += 1
        vectors -= 3
        return vectors
"""


def define_method(source):
    exec(source, namespace := {})
    return resolve_method(namespace["Scaled"]())


def create_layer(value):
    layer = torch.nn.Linear(2, 2, bias=False)
    torch.nn.init.constant_(layer.weight, value)
    return layer


PARAMETER_FACTORIES = {
    "number": lambda value: PCA(value),
    "nested": lambda value: make_pipeline(StandardScaler(), PCA(value)),
    "closure": lambda value: FunctionTransformer(lambda rows: rows**value),
    "default": lambda value: FunctionTransformer(lambda rows, power=value: rows**power),
    "partial": lambda value: FunctionTransformer(partial(np.clip, min=0, max=value)),
    "array": lambda value: Diffusion(rate=np.r_[np.zeros(999), value, np.zeros(999)]),
    "tensor": lambda value: Diffusion(rate=torch.full([2], value)),
    "module": lambda value: Diffusion(rate=create_layer(value)),
    "generator": lambda value: PCA(random_state=np.random.RandomState(value)),
    "fitted": lambda value: FrozenEstimator(StandardScaler().fit([[0], [value]])),
    "selector": lambda value: make_column_transformer((PCA(), make_column_selector(f"x{value}"))),
    "nan": lambda value: SimpleImputer(missing_values=float("nan"), fill_value=value),
    "long list": lambda value: Diffusion(rate=[0] * 2_000 + [value]),
    "set": lambda value: Diffusion(rate={"a", "b", value}),
}


@pytest.mark.parametrize("create", PARAMETER_FACTORIES.values(), ids=list(PARAMETER_FACTORIES))
def test_resolve_method_after_json_round_trip_equals_only_the_same_parameters(create):
    method = resolve_method(create(2))
    stored = json.loads(json.dumps(asdict(method), allow_nan=False))
    assert get_method_class(method.name).from_dict(stored) == resolve_method(create(2))
    assert method != resolve_method(create(3))


def test_resolve_method_with_estimator_records_changed_parameters_and_version():
    fitted = PCA(np.int64(2), svd_solver="full", whiten=False).fit(np.eye(3))
    assert asdict(resolve_method(fitted)) == {
        "neighbours": 10,
        "implementation": "sklearn.decomposition.PCA",
        "parameters": {"n_components": 2, "svd_solver": "'full'"},
        "code": None,
        "libraries": f"sklearn {sklearn.__version__}",
    }
    assert resolve_method(PCA(1)) != resolve_method(PCA(1.0))


@pytest.mark.parametrize(
    ("old_text", "new_text", "is_equal"),
    [
        ("        if step", "        # A comment.\n\n        if step", True),
        ("step):\n", 'step):\n        """A docstring."""\n', True),
        ("\nfrom", "\nimport numpy as np\nfrom", True),
        ("* 2", "* 3", False),
        ("tanh", "sinh", False),
        ("        vectors -= 3", "            vectors -= 3", False),
        ("power = 1", "power = 2", False),
        ("(abs)", "(round)", False),
        ("= max", "= min", False),
        ("return 5", "return 6", False),
    ],
)
def test_resolve_method_with_edited_class_differs_if_its_behaviour_can(
    old_text, new_text, is_equal
):
    edited_source = CLASS_SOURCE.replace(old_text, new_text)
    assert edited_source != CLASS_SOURCE
    assert (define_method(edited_source) == define_method(CLASS_SOURCE)) == is_equal


def test_resolve_method_covers_function_that_is_called_through_users_module():
    def resolve_with_factor(factor):
        helpers = ModuleType("helpers")
        exec(f"def scale(rows): return rows * {factor}", vars(helpers))
        return resolve_method(FunctionTransformer(lambda rows: helpers.scale(rows) + 1))

    assert resolve_with_factor(2) == resolve_with_factor(2) != resolve_with_factor(3)


def test_resolve_method_with_credentials_records_none_of_them():
    def resolve_with_key(key, mask_token="[MASK]"):
        method = Diffusion(
            rate=FunctionTransformer(kw_args={"X-Api-Key": key, "url": f"db://u:{key}@h"})
        )
        vars(method).update(api_key=key, hf_token=key, _password=key, mask_token=mask_token)
        return resolve_method(method)

    method = resolve_with_key("first-key")
    assert "first-key" not in repr(method)
    assert method.create_instance().api_key == "first-key"
    assert method == resolve_with_key("second-key")
    assert method != resolve_with_key("first-key", "<mask>")


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (PCA, "an instance of an IterativeMethod, not <class"),
        ("hmsge", "must be a settings object"),
        (Diffusion(iterations=0), "`method.iterations` must be an integer from 1"),
        (Diffusion(rate=threading.Lock()), "cannot be copied"),
    ],
)
def test_resolve_method_with_invalid_object_raises_input_error(method, message):
    with pytest.raises(InputError, match=message):
        resolve_method(method)


def test_create_instance_from_stored_settings_constructs_nothing():
    stored = asdict(resolve_method(PCA(2))) | {"implementation": "sklearn.decomposition.NMF"}
    with pytest.raises(InputError, match=r"NMF\(n_components=2\), which is not stored"):
        get_method_class("sklearn").from_dict(stored).create_instance()
