# /// script
# requires-python = "==3.14.*"
# dependencies = ["rsatoolbox==1.0.*"]
# ///
"""Write tests/data/rsatoolbox.json, the reference output of rsatoolbox that the tests compare with.

rsatoolbox's dependencies do not install on Python 3.15, so this script has its own environment:

    uv run --script scripts/make_rsatoolbox_data.py
"""

import json
from pathlib import Path

import numpy as np
from rsatoolbox.inference import eval_fixed
from rsatoolbox.model import ModelFixed
from rsatoolbox.rdm import RDMs
from scipy.spatial.distance import pdist

OUTPUT_PATH = Path(__file__).resolve().parents[1] / "tests" / "data" / "rsatoolbox.json"


def main() -> None:
    """Record the scores and noise ceiling of a stack with ties, and of one with missing pairs."""
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(12, 4)).round(2)
    model_distances = pdist(vectors, "cosine")
    stack = (5 * (model_distances + rng.normal(0, 0.6, (5, len(model_distances))))).round()
    is_missing = np.arange(len(model_distances)) % 7 == 0
    record: dict[str, object] = {"vectors": vectors.tolist(), "stack": stack.astype(int).tolist()}
    for name, mask in (("complete", np.zeros_like(is_missing)), ("incomplete", is_missing)):
        model = ModelFixed("model", RDMs(np.where(mask, np.nan, model_distances)[None]))
        result = eval_fixed(model, RDMs(np.where(mask, np.nan, stack)), method="spearman")
        record[name] = {
            "missing": np.flatnonzero(mask).tolist(),
            "subject_scores": result.evaluations.ravel().tolist(),
            "noise_ceiling": np.ravel(result.noise_ceiling).tolist(),
        }
    OUTPUT_PATH.write_text(json.dumps(record) + "\n", "utf-8")


if __name__ == "__main__":
    main()
