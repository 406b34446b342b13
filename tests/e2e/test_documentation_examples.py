"""The shell, Python and Cypher examples of the manual run."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

from support.corpus import generate_lines
from support.documentation import list_examples
from support.samples import write_features
from wordstrata import HMSGE, SkipGram


@pytest.fixture
def example_files(workspace, tmp_path, monkeypatch):
    """An empty workspace, and a working directory with the files that the examples name."""
    write_features(tmp_path, w01="owl", w02="hawk", w30="banjo")
    words = [f"w{index:02}" for index in range(3, 30)]
    distances = pd.DataFrame(abs(np.arange(27) - np.arange(27)[:, None]), words, words)
    distances.to_csv(tmp_path / "brain.csv")
    (-distances).stack().to_csv(tmp_path / "ratings.csv", header=False)
    with (tmp_path / "ratings.csv").open("a") as ratings:
        ratings.write("owl,hawk,5\nowl,banjo,1\nhawk,banjo,2\n")
    category_lines = [f"w{index:02},c{index // 12}\n" for index in range(3, 60)]
    (tmp_path / "categories.csv").write_text("".join(category_lines))
    (tmp_path / "associations.csv").write_text("owl,hawk,9\nowl,night,31\nbanjo,night,1\n")
    word_vectors = pd.read_csv(tmp_path / "text.vec", sep=" ", header=None, index_col=0)
    new_vectors = word_vectors + np.random.default_rng(0).normal(0, 0.05, word_vectors.shape)
    new_vectors.to_csv(tmp_path / "new.vec", sep=" ", header=False)
    (-word_vectors.loc[["banjo"]]).to_csv(tmp_path / "increment.csv", header=False)
    (tmp_path / "removed.txt").write_text("w40\n")
    norms = word_vectors.add_prefix("feature").stack().loc[lambda values: values > 0.5]
    norms.rename_axis(["concept", "feature"]).rename("frequency").to_csv(tmp_path / "norms.csv")
    (tmp_path / "concreteness.csv").write_text("owl,6.5\nbanjo,6\nfreedom,2\n")
    spellings = {"w001": "owl", "w002": "hawk", "w030": "banjo", "w100": "freedom"}
    for seed, name in enumerate(("corpus.txt", "later.txt")):
        text = "\n".join(generate_lines(1_000, seed))
        text = re.sub(r"\w+", lambda word: spellings.get(word[0], word[0].replace("w0", "w")), text)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("code", list_examples("sh", join_page=True))
def test_shell_example_succeeds_with_output(example_files, run_cli, code):
    for line in code.splitlines():
        result = run_cli(*shlex.split(line, comments=True)[1:])
        assert (result.exit_code, bool(result.stdout)) == (0, True), (line, result.stderr)


@pytest.mark.parametrize("code", list_examples("python"))
def test_python_example_defines_vectors_or_method_or_prints(example_files, run_cli, capsys, code):
    exec(code, namespace := {})
    if "vectors" in namespace:
        assert "owl" in namespace["vectors"].index
        assert np.isfinite(namespace["vectors"]).all(axis=None)
    elif method := namespace.get("method"):
        assert isinstance(method, HMSGE | SkipGram)
        assert method != type(method)()
    else:
        assert "owl" in capsys.readouterr().out


def test_cypher_examples_return_rows(example_files, workspace, subtests):
    workspace.ingest("text.vec", "text")
    workspace.ingest("visual.csv", "visual")
    workspace.train(HMSGE(), "base")
    for example in list_examples("cypher"):
        with subtests.test(example.id):
            assert not workspace.cypher(*example.values).empty
