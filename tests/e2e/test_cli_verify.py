"""How `verify`, `train` and `restore` report versions that were changed in place."""

import io
import zipfile

import numpy as np

from support.modifications import NEGATE_VECTOR, modify_version
from support.paths import DATA_DIRECTORY
from support.store import get_version_hashes
from wordstrata import HMSGE


def test_verify_with_changed_version_exits_with_3(run_cli, workspace_with_inputs):
    assert run_cli("verify", "--json").json == {"versions": 2, "problems": []}
    modify_version(workspace_with_inputs, "input/visual@0", NEGATE_VECTOR)
    result = run_cli("verify")
    assert result.exit_code == 3
    assert "input/visual@0: words or vectors were changed ('w05')" in result.stdout
    assert run_cli("verify", "input/text", "input/text@0", "--json").json["versions"] == 1


def test_train_on_changed_weights_uses_and_reports_them(run_cli, workspace_with_inputs):
    workspace, method = workspace_with_inputs, HMSGE(dimensions=4, iterations=0)
    intact_run = workspace.train(method, "intact", device="cpu")
    modify_version(workspace, "input/text@0", "SET e.weight = 50.0")
    options = ["--dimensions", 4, "--iterations", 0, "--device", "cpu", "--json"]
    result = run_cli("train", "hmsge", "--name", "base", *options)
    expected = [{"ref": "input/text@0", "problem": "weights were changed"}]
    assert (intact_run.modified, result.json["modified"]) == ([], expected)
    assert "Warning: input/text@0 was modified in place" in result.stderr
    assert get_version_hashes(workspace, "base") != get_version_hashes(workspace, "intact")
    assert workspace.train(method, "base").modified == expected
    assert workspace.train(HMSGE(), "next", from_="base").modified == expected


def test_restore_of_format_5_backup_with_changed_vectors_needs_allow_modified(
    run_cli, workspace, tmp_path
):
    path = tmp_path / "changed.zip"
    with (
        zipfile.ZipFile(DATA_DIRECTORY / "format_5.backup") as source,
        zipfile.ZipFile(path, "w") as target,
    ):
        for name in source.namelist():
            content = source.read(name)
            if name == "input/text@0/vectors.npy":
                np.save(stream := io.BytesIO(), -np.load(io.BytesIO(content)))
                content = stream.getvalue()
            target.writestr(name, content)
    assert "--allow-modified" in run_cli("restore", path).exit_code
    result = run_cli("restore", path, "--allow-modified", "--json")
    assert result.json["modified"] == ["input/text@0"]
    assert workspace.vectors("input/text").loc["banjo"].iloc[0] == -1
