"""Version control for word meaning, kept in Neo4j."""

# Every import of a submodule runs this file, so each export is loaded on first use.
__lazy_modules__ = [
    "wordstrata.core.errors",
    "wordstrata.embedding.baselines.cca",
    "wordstrata.embedding.baselines.concat",
    "wordstrata.embedding.baselines.ctl",
    "wordstrata.embedding.baselines.gcn",
    "wordstrata.embedding.baselines.sae",
    "wordstrata.embedding.baselines.smooth",
    "wordstrata.embedding.baselines.snf",
    "wordstrata.embedding.baselines.svd",
    "wordstrata.embedding.external.interface",
    "wordstrata.embedding.hmsge.settings",
    "wordstrata.embedding.skipgram.settings",
    "wordstrata.results.administration",
    "wordstrata.results.description",
    "wordstrata.results.diff",
    "wordstrata.results.explanation",
    "wordstrata.results.ingestion",
    "wordstrata.results.prediction",
    "wordstrata.results.training",
    "wordstrata.services.source",
    "wordstrata.services.training.memory_run",
    "wordstrata.services.transformer.estimator",
    "wordstrata.services.diff.source_diff",
    "wordstrata.workspace",
]

import sys

# benchmarks/gpu.py uses `wordstrata.embedding` on Python 3.12, where these imports would be eager.
if sys.version_info >= (3, 15):
    from wordstrata.core.errors import (
        ConflictError,
        InputError,
        NotFoundError,
        StoreError,
        WordstrataError,
    )
    from wordstrata.embedding.baselines.cca import CCA
    from wordstrata.embedding.baselines.concat import Concat
    from wordstrata.embedding.baselines.ctl import CTL
    from wordstrata.embedding.baselines.gcn import GCN
    from wordstrata.embedding.baselines.sae import SAE
    from wordstrata.embedding.baselines.smooth import Smooth
    from wordstrata.embedding.baselines.snf import SNF
    from wordstrata.embedding.baselines.svd import SVD
    from wordstrata.embedding.external.interface import IterativeMethod, Step, StepResult
    from wordstrata.embedding.hmsge.settings import HMSGE, GraphSettings
    from wordstrata.embedding.skipgram.settings import SkipGram
    from wordstrata.results.administration import (
        Backup,
        Exported,
        Removal,
        ServerStatus,
        Tagged,
        Verified,
    )
    from wordstrata.results.description import Description
    from wordstrata.results.diff import Diff
    from wordstrata.results.explanation import Explanation
    from wordstrata.results.ingestion import Annotated, Ingested
    from wordstrata.results.prediction import Prediction
    from wordstrata.results.training import Edited, Merged, Run, Tuned
    from wordstrata.services.diff.source_diff import diff_embeddings
    from wordstrata.services.source import Source
    from wordstrata.services.training.memory_run import fit_embedding
    from wordstrata.services.transformer.estimator import EmbeddingTransformer
    from wordstrata.workspace import Workspace

__all__ = [
    "CCA",
    "CTL",
    "GCN",
    "HMSGE",
    "SAE",
    "SNF",
    "SVD",
    "Annotated",
    "Backup",
    "Concat",
    "ConflictError",
    "Description",
    "Diff",
    "Edited",
    "EmbeddingTransformer",
    "Explanation",
    "Exported",
    "GraphSettings",
    "Ingested",
    "InputError",
    "IterativeMethod",
    "Merged",
    "NotFoundError",
    "Prediction",
    "Removal",
    "Run",
    "ServerStatus",
    "SkipGram",
    "Smooth",
    "Source",
    "Step",
    "StepResult",
    "StoreError",
    "Tagged",
    "Tuned",
    "Verified",
    "WordstrataError",
    "Workspace",
    "diff_embeddings",
    "fit_embedding",
]
