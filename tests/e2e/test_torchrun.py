"""Training with two CPU ranks, started by the torchrun command of docs/scaling.md."""

import json
import os
import re
import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest

from support.paths import REPOSITORY_ROOT
from support.samples import WORDS
from support.store import count_orphan_nodes
from wordstrata import HMSGE

RANK_SCRIPT_PATH = REPOSITORY_ROOT / "tests" / "support" / "torchrun_rank.py"
METHOD_BY_RUN = {"base": HMSGE(iterations=1), "blocks": HMSGE(block=8, iterations=1)}
VERSIONS_PER_RUN = 6


def get_documented_launcher():
    """Return the documented single-machine command up to `-m`, and its environment."""
    page = (REPOSITORY_ROOT / "docs" / "scaling.md").read_text("utf-8")
    match = re.search(r"^(\w+)=(\S+) torchrun (.*?) -m ", page, re.MULTILINE | re.DOTALL)
    name, value, options = match.groups()
    options = options.replace("\\", "").replace("gpu", "2").split()
    return [sys.executable, "-m", "torch.distributed.run", *options], os.environ | {name: value}


@pytest.mark.slow
@pytest.mark.usefixtures("run_cli")  # It sets the environment variables that select the server.
def test_torchrun_on_loopback_without_unpickling_matches_one_process(
    workspace_with_inputs, neo4j_server, write_file
):
    workspace = workspace_with_inputs
    lines = [
        f"{WORDS[first]},{WORDS[second]},{first - second}\n"
        for first, second in combinations(range(40), 2)
    ]
    launcher, environment = get_documented_launcher()
    environment["PYTHONSAFEPATH"] = "1"  # The script's directory must not shadow other modules.
    command = [*launcher, RANK_SCRIPT_PATH, write_file("ratings.csv", "".join(lines))]
    process = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stderr
    assert json.loads(process.stdout)["ref"] == "base/joint@1"

    for run, method in METHOD_BY_RUN.items():
        reference_run = workspace.train(method, f"{run}-reference", device="cpu").name
        vectors, expected_vectors = workspace.vectors(run), workspace.vectors(reference_run)
        np.testing.assert_allclose(vectors, expected_vectors, atol=1e-4)
        losses, expected_losses = workspace.log(run)["loss"], workspace.log(reference_run)["loss"]
        np.testing.assert_allclose(losses, expected_losses, rtol=1e-4)
    assert len(workspace.log()) == 2 + 2 * len(METHOD_BY_RUN) * VERSIONS_PER_RUN
    assert count_orphan_nodes(neo4j_server) == 0
