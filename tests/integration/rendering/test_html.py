"""The HTML of stored results, in a notebook and in the diff report."""

import subprocess
import sys

from support.synthetic import make_clustered_features


def test_diff_report_is_self_contained_and_lists_at_most_1000_words(workspace, run_cli, tmp_path):
    words = [f"w{index}" for index in range(1_010)]
    for modality, vectors in make_clustered_features(len(words), 8).items():
        workspace.ingest((words, vectors), modality)
    assert run_cli("diff", "input/text", "input/visual", "--html", "report.html").exit_code == 0
    report = (tmp_path / "report.html").read_text("utf-8")
    assert report.count('<td class="number">') == 1_000
    assert "1,010 changed" in report
    assert not any(reference in report for reference in ("src=", "href=", "<script", "url("))


def test_repr_html_of_results_shows_escaped_words(workspace):
    vectors = {"<b>": [1, 0], "cat": [1, 1], "<i>": [0, 0], "owl": [0, 1]}
    ingest_result = workspace.ingest(vectors, "text")
    workspace.ingest({"<b>": [1, 0], "cat": [-1, 1], "owl": [1, 1]}, "visual")
    assert "&lt;i&gt;" in ingest_result._repr_html_()
    assert "&lt;b&gt;" in workspace.diff("input/text", "input/visual")._repr_html_()
    assert "No word changed" in workspace.diff("input/text", "input/text")._repr_html_()
    assert "input/visual@0" in workspace.delete("input/visual")._repr_html_()


def test_import_of_html_module_loads_no_heavy_library():
    code = "import sys, wordstrata.rendering.html; print(*sys.modules)"
    module_names = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "wordstrata.rendering.html" in module_names
    assert not {"jinja2", "matplotlib", "numpy", "pandas"} & set(module_names)
