"""Permute a tenth of the pictures, and measure how far they move their words' neighbours."""

import lzma
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measurement import parse_data_directory, print_row

from support.in_memory_skipgram import scan_corpus
from wordstrata import SkipGram
from wordstrata.core.arrays import find_row_indices
from wordstrata.core.constants import JOINT_GRAPH
from wordstrata.core.records import Corpus, VersionContent, VisualFeatures
from wordstrata.embedding.loop import fit_in_memory
from wordstrata.embedding.registry import create_corpus_learner
from wordstrata.embedding.skipgram.checkpoint import PICTURE_WEIGHTS_KEY

LINE_COUNT = 40_000
PERMUTED_FRACTION = 0.1
RARE_WORD_COUNT = 20


def read_corpus_prefix(corpus_path: Path) -> Corpus:
    """Tokenise the first `LINE_COUNT` lines of the compressed text at `corpus_path`."""
    with TemporaryDirectory() as directory, lzma.open(corpus_path) as source:
        prefix_path = Path(directory, "prefix.txt")
        prefix_path.write_bytes(b"".join(islice(source, LINE_COUNT)))
        return scan_corpus(prefix_path)


def read_pictures(visual_path: Path, corpus: Corpus) -> VisualFeatures:
    """Read the pictures at `visual_path` of the words of `corpus`."""
    with np.load(visual_path) as arrays:
        vector_by_word = dict(zip(arrays["words"].tolist(), arrays["vectors"], strict=True))
    word_indices = np.flatnonzero([word in vector_by_word for word in corpus.words])
    vectors = np.array([vector_by_word[corpus.words[index]] for index in word_indices], np.float32)
    return VisualFeatures(word_indices, vectors, {})


def train_model(corpus: Corpus, pictures: VisualFeatures, *, agreement: bool) -> VersionContent:
    """Train model A in memory, and return its last epoch."""
    method = SkipGram(dimensions=100, threads=1, agreement=agreement)
    return fit_in_memory(create_corpus_learner(method, corpus, pictures, "cpu"), 0)[JOINT_GRAPH]


def main() -> None:
    """Run the benchmark."""
    data_directory = parse_data_directory(__doc__)
    corpus = read_corpus_prefix(data_directory / "corpus/wikipedia.txt.xz")
    pictures = read_pictures(data_directory / "corpus/visual.npz", corpus)
    picture_count = len(pictures.vectors)
    permuted_rows = np.random.default_rng(0).choice(
        picture_count, round(PERMUTED_FRACTION * picture_count), replace=False
    )
    pictures.vectors[permuted_rows] = pictures.vectors[np.roll(permuted_rows, 1)]
    is_permuted = np.isin(np.arange(picture_count), permuted_rows)
    is_rare = corpus.counts[pictures.word_indices] < RARE_WORD_COUNT
    masks = [is_permuted, is_permuted & is_rare, ~is_permuted, ~is_permuted & is_rare]
    print_row(f"{corpus.token_count:,} tokens", "Permuted", "of them rare", "Other", "of them rare")
    print_row("Pictures", *(mask.sum() for mask in masks))

    plain = train_model(corpus, VisualFeatures.create_empty(), agreement=False).graph
    rows = find_row_indices(plain.words, [corpus.words[index] for index in pictures.word_indices])
    for agreement in (False, True):
        content = train_model(corpus, pictures, agreement=agreement)
        neighbours = content.graph.edges.targets[rows]
        overlaps = (neighbours[:, :, None] == plain.edges.targets[rows, None]).any(2).mean(1)
        print_row(f"Overlap with plain, {agreement=}", *(overlaps[mask].mean() for mask in masks))
    is_low = content.checkpoint[PICTURE_WEIGHTS_KEY] < 0.5
    print_row("Weight below 0.5", *(is_low[mask].mean() for mask in masks))


if __name__ == "__main__":
    main()
