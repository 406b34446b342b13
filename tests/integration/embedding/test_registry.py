"""The parts of the method contract that need a subprocess or compiled kernels."""

import subprocess
import sys

import pytest

from support.corpus import write_corpus
from support.in_memory_skipgram import fit_skipgram
from wordstrata.embedding.registry import list_method_classes

IMPORT_SCRIPT = """
import sys
from wordstrata.embedding.registry import list_method_classes

for method_class in list_method_classes():
    method_class(), method_class.get_options()
print(sorted({"numba", "numpy", "torch", "torch_geometric"} & sys.modules.keys()))
"""


def test_list_method_classes_in_new_process_loads_no_array_library():
    output = subprocess.check_output([sys.executable, "-c", IMPORT_SCRIPT], text=True)
    assert output.strip() == "[]"


@pytest.mark.parametrize(
    "method_class",
    [method_class for method_class in list_method_classes() if method_class.learns_from_corpus],
)
def test_create_corpus_learner_for_each_method_returns_declared_checkpoint(method_class, tmp_path):
    corpus_path = tmp_path / "text.txt"
    write_corpus(corpus_path, line_count=200)
    last_content = fit_skipgram(method_class(dimensions=8), corpus_path)[-1]
    assert last_content.graph.vectors.shape[1] == 8
    assert bool(last_content.checkpoint) == method_class.requires_checkpoint
