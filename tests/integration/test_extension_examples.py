"""The method, the reader and the query of docs/contributing.md work once they are registered."""

import importlib
import sys

import pytest

from support.documentation import list_examples
from support.samples import WORDS
from wordstrata.embedding import registry as method_registry
from wordstrata.ingest import registry as format_registry


@pytest.fixture
def import_example(write_file, tmp_path, monkeypatch):
    """A function that imports the example at an index as a module of the package `package`."""

    def import_module(index, package, module_name):
        write_file(f"{module_name}.py", list_examples("py")[index].values[0])
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
        qualified_names.append(f"{package.__name__}.{module_name}")
        return importlib.import_module(qualified_names[-1])

    qualified_names = []
    yield import_module
    for name in qualified_names:
        del sys.modules[name]


def test_example_method_when_registered_trains_run(
    import_example, workspace_with_inputs, monkeypatch
):
    module = import_example(0, importlib.import_module("wordstrata.embedding.baselines"), "product")
    entry = method_registry.MethodEntry(
        "baselines.product:Product", "baselines.product:ProductLearner"
    )
    monkeypatch.setitem(method_registry.METHODS, "product", entry)
    workspace_with_inputs.train(module.Product(dimensions=4), "product")
    assert workspace_with_inputs.vectors("product").shape == (len(WORDS), 4)


def test_example_reader_when_registered_ingests_file(
    import_example, workspace, write_file, monkeypatch
):
    module = import_example(1, importlib.import_module("wordstrata.ingest.formats"), "json_vectors")
    file_formats = (*format_registry.FILE_FORMATS, module.JSON_FORMAT)
    monkeypatch.setattr(format_registry, "FILE_FORMATS", file_formats)
    workspace.ingest(write_file("text.json", '{"owl": [1, 0], "cat": [0, 2]}'), "text")
    assert workspace.vectors("input/text").loc["cat"].tolist() == [0, 2]


def test_example_query_counts_every_edge(workspace_with_inputs, write_file, tmp_path):
    write_file("in_degree.cypher", list_examples("cql")[0].values[0])
    name = f"{tmp_path.name}.in_degree"
    degrees = workspace_with_inputs.query(name, queries=tmp_path, at="input/text", limit=100)
    assert degrees["in_degree"].sum() == 10 * len(WORDS)
