# /// script
# requires-python = "==3.14.*"
# dependencies = ["rsatoolbox==1.0.*"]
# ///
"""Score vectors on a stack of matrices with rsatoolbox, which does not install on Python 3.15.

Usage: rsatoolbox_job.py VECTORS.npy STACK.npz. Prints the seconds, the score and the noise ceiling.
"""

import json
import sys
import time

import numpy as np
from rsatoolbox.inference import eval_fixed
from rsatoolbox.model import ModelFixed
from rsatoolbox.rdm import RDMs
from scipy.spatial.distance import pdist

if __name__ == "__main__":
    start_time = time.perf_counter()
    model = ModelFixed("model", pdist(np.load(sys.argv[1]), "cosine"))
    result = eval_fixed(model, RDMs(np.load(sys.argv[2])["rdms"]), method="spearman")
    scores = [result.evaluations.mean(), *np.ravel(result.noise_ceiling)]
    print(json.dumps([time.perf_counter() - start_time, *map(float, scores)]))
