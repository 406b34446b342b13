"""Train skip-gram on a text file, without Neo4j."""

from pathlib import Path

from wordstrata.core.constants import JOINT_GRAPH
from wordstrata.core.records import VersionContent, VisualFeatures
from wordstrata.embedding.loop import train_in_memory
from wordstrata.embedding.registry import create_corpus_learner
from wordstrata.embedding.skipgram.settings import SkipGram
from wordstrata.ingest.formats.corpus import ScannedCorpus
from wordstrata.ingest.formats.corpus_source import CorpusSource
from wordstrata.ingest.io.input_file import InputFile


def scan_corpus(corpus_path: Path, min_count: int | None = None) -> ScannedCorpus:
    """Tokenise the text at `corpus_path`."""
    source = CorpusSource([InputFile.from_path(corpus_path)])
    return ScannedCorpus.from_source(source, min_count, lambda _: None, tokenised=False)


def fit_skipgram(
    method: SkipGram, corpus_path: Path, seed: int = 0, device: str = "cpu"
) -> list[VersionContent]:
    """Train `method` on the text at `corpus_path`, without pictures, and return each epoch."""
    corpus = scan_corpus(corpus_path, method.min_count)
    learner = create_corpus_learner(method, corpus, VisualFeatures.create_empty(), device)
    return [contents[JOINT_GRAPH] for contents in train_in_memory(learner, seed)]
