"""Tests of `wordstrata evaluate` with a named benchmark."""

from support.file_server import serve_semsim


def test_evaluate_named_benchmark_is_downloaded_once(workspace_with_inputs, run_cli, tmp_path):
    command = ["evaluate", "input/text", "--ratings", "SemSim", "--ratings", "vissim", "--json"]
    with serve_semsim(tmp_path) as mirror:
        for _ in range(2):
            assert [row["benchmark"] for row in run_cli(*command).json] == ["SemSim", "VisSim"]
    assert mirror.requested_paths == ["/commit/pairs.txt"]
