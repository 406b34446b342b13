"""Minimal result objects, for testing formatters without a database."""

import pandas as pd

from wordstrata import Diff, Run

RUN = Run(
    name="base",
    ref="base/joint@1",
    changed=True,
    words=1_200,
    versions=["base/joint@0", "base/joint@1"],
    start=None,
    inputs={"visual": "input/visual@0"},
    edits=0,
    unmet=[],
)

UNCHANGED_ROW = {
    "word": "emu",
    "change": 0.0,
    "gained": [],
    "lost": [],
    "kept": ["owl"],
    "reranked": [],
    "inferred": False,
}
CHANGED_ROW = UNCHANGED_ROW | {"word": "bat", "change": 0.5, "gained": ["cat"], "lost": ["yak"]}
DIFF = Diff(
    before="a@0",
    after="b@0",
    edges_added=1,
    edges_removed=1,
    edges_kept=3,
    overlap=0.75,
    shared_overlap=0.75,
    noise_overlap=None,
    words=pd.DataFrame([CHANGED_ROW, UNCHANGED_ROW]),
    words_added=[],
    words_removed=[],
    communities=pd.DataFrame(),
    flows=pd.DataFrame(),
    edits_added=[],
    matches={},
    missing=[],
    note=None,
)
