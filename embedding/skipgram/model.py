"""Skip-gram's weight matrix, and multithreaded training of it for one epoch."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Lock

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import Float64Array
from wordstrata.core.errors import InputError
from wordstrata.core.progress import Advance
from wordstrata.core.records import Checkpoint, Corpus
from wordstrata.embedding.skipgram.kernel import train_chunk
from wordstrata.embedding.skipgram.kernel_state import (
    STATISTIC_COUNT,
    TEXT_LOSS_SUM,
    TEXT_PREDICTION_COUNT,
    VISUAL_LOSS_SUM,
    VISUAL_STEP_COUNT,
    TextObjective,
    ThreadBuffers,
    VisualObjective,
    allocate_aligned_matrix,
    allocate_thread_buffers,
)

CHUNK_TOKENS = 1 << 15
"""The number of tokens in one call of the kernel."""

_MIN_CHUNKS_PER_THREAD = 8
_HOT_WORD_COUNT = 128
_DIVERGENCE_THRESHOLD = 1_000.0  # In a run that converges, every weight's magnitude is below 10.


class SkipGramModel:
    """The weights of a skip-gram model, which threads update without locks, as in word2vec.

    Nearly every step writes the mapping and the rows of the most frequent words, so their cache
    lines would be contended. Each thread therefore trains a private replica of those hot rows,
    and after each chunk adds its update, divided by the number of threads, to the shared rows.

    Parameters
    ----------
    dimensions
        The length of a word vector.
    text, visual
        The two objectives.
    thread_count
        The maximum number of threads.

    Attributes
    ----------
    input_vectors, output_vectors
        The paper's u and u': writable views of shape (word_count, dimensions), initially zero.
    mapping
        Model B's M: a writable view of shape (visual.mapping_row_count, dimensions).
    """

    def __init__(
        self, dimensions: int, text: TextObjective, visual: VisualObjective, thread_count: int
    ) -> None:
        self._text, self._visual = text, visual
        word_count, mapping_row_count = len(text.keep_probabilities), visual.mapping_row_count
        self._hot_row_count = mapping_row_count + 2 * min(word_count, _HOT_WORD_COUNT)
        shared_row_count = mapping_row_count + 2 * word_count
        row_count = shared_row_count + thread_count * self._hot_row_count
        self._replica_offsets = range(shared_row_count, row_count, self._hot_row_count)
        self._weights = allocate_aligned_matrix(row_count, dimensions)
        self.mapping = self._weights[:mapping_row_count, :dimensions]
        self.input_vectors = self._weights[mapping_row_count:shared_row_count:2, :dimensions]
        self.output_vectors = self._weights[
            mapping_row_count + 1 : shared_row_count : 2, :dimensions
        ]

    def initialise_weights(self, rng: np.random.Generator) -> None:
        """Sample the input vectors and the mapping from `rng`. As in word2vec, outputs stay 0."""
        input_shape, dimensions = self.input_vectors.shape, self.input_vectors.shape[1]
        self.input_vectors[:] = (2 * rng.random(input_shape, np.float32) - 1) / dimensions
        self.mapping[:] = rng.standard_normal(self.mapping.shape) / np.sqrt(dimensions)

    def export_word_vectors(self) -> Checkpoint:
        """Return the checkpoint arrays `inputs` and `outputs`, in half precision.

        Its rounding error is smaller than a training step, and it is faster to store.
        """
        arrays = {"inputs": self.input_vectors, "outputs": self.output_vectors}
        return {name: array.astype(np.float16) for name, array in arrays.items()}

    def load_checkpoint(self, checkpoint: Checkpoint) -> None:
        """Copy `inputs`, `outputs` and `map` from `checkpoint`, skipping any that it lacks."""
        arrays = {"inputs": self.input_vectors, "outputs": self.output_vectors, "map": self.mapping}
        for name in arrays.keys() & checkpoint.keys():
            arrays[name][:] = checkpoint[name]

    def compile_kernel(self) -> None:
        """Compile the kernel or load it from the cache, so that an epoch's timing excludes that."""
        buffers, tokens = self._allocate_buffers(self._replica_offsets[0]), np.zeros(0, np.int32)
        train_chunk(self._weights, tokens, self._text, self._visual, buffers, (0.0, 0.0))

    def train_epoch(
        self,
        corpus: Corpus,
        compute_learning_rates: Callable[[Float64Array], Float64Array],
        rng: np.random.Generator,
        advance: Advance,
    ) -> tuple[float, float]:
        """Train once on every chunk of the corpus, in random order.

        Parameters
        ----------
        corpus
            The training text.
        compute_learning_rates
            Maps completed fractions of the epoch, from 0 to 1, to learning rates.
        rng
            The source of the chunks' order and seeds.
        advance
            Called with the number of tokens after each chunk.

        Returns
        -------
        text_loss, visual_loss : float
            The mean loss of a prediction, and of a pictured token.

        Raises
        ------
        InputError
            If the weights diverged.
        """
        chunk_starts = rng.permutation(np.arange(0, corpus.length, CHUNK_TOKENS))
        chunk_count = len(chunk_starts)
        seeds = rng.integers(2**63, size=chunk_count)
        schedule = compute_learning_rates(np.linspace(0, 1, chunk_count + 1)).tolist()
        replica_offsets = self._replica_offsets[: max(1, chunk_count // _MIN_CHUNKS_PER_THREAD)]
        pending_chunks, lock, stop_event = iter(range(chunk_count)), Lock(), Event()
        hot_rows = self._weights[: self._hot_row_count]

        def run_worker(replica_offset: int) -> Float64Array:
            buffers = self._allocate_buffers(replica_offset)
            replica = self._weights[replica_offset : replica_offset + self._hot_row_count]
            for chunk_index in pending_chunks:
                if stop_event.is_set():
                    break
                with lock:
                    tokens = corpus.read_tokens(int(chunk_starts[chunk_index]), CHUNK_TOKENS)
                    replica[:] = snapshot = hot_rows.copy()
                buffers.rng_state[0] = seeds[chunk_index]
                learning_rates = schedule[chunk_index], schedule[chunk_index + 1]
                self._train_replica(tokens, buffers, learning_rates)
                update = (replica - snapshot) / len(replica_offsets)
                with lock:
                    hot_rows[:] += update
                    advance(len(tokens) / corpus.length * corpus.token_count)
            return buffers.statistics

        with ThreadPoolExecutor(len(replica_offsets)) as executor:
            try:
                totals = sum(executor.map(run_worker, replica_offsets), np.zeros(STATISTIC_COUNT))
            finally:
                stop_event.set()
        self._check_divergence()
        return (
            totals[TEXT_LOSS_SUM] / max(totals[TEXT_PREDICTION_COUNT], 1),
            totals[VISUAL_LOSS_SUM] / max(totals[VISUAL_STEP_COUNT], 1),
        )

    def _allocate_buffers(self, replica_offset: int) -> ThreadBuffers:
        return allocate_thread_buffers(
            self._text, self._visual, self._hot_row_count, replica_offset
        )

    def _train_replica(
        self, tokens: NDArray[np.int32], buffers: ThreadBuffers, learning_rates: tuple[float, float]
    ) -> None:
        """Run the kernel on a chunk, then apply the L2 penalty of all its visual steps at once."""
        previous_step_count = buffers.statistics[VISUAL_STEP_COUNT]
        train_chunk(self._weights, tokens, self._text, self._visual, buffers, learning_rates)
        step_count = buffers.statistics[VISUAL_STEP_COUNT] - previous_step_count
        # Each step multiplies M by 1 - 2 λ rate, and the sum of the two rates is twice their mean.
        decay_factor = np.exp(-self._visual.weight_decay * sum(learning_rates) * step_count)
        mapping_start = buffers.replica_offset
        self._weights[mapping_start : mapping_start + len(self.mapping)] *= decay_factor

    def _check_divergence(self) -> None:
        minimum, maximum = self._weights.min(), self._weights.max()
        # NaN fails the comparison too.
        if not -_DIVERGENCE_THRESHOLD < minimum <= maximum < _DIVERGENCE_THRESHOLD:
            raise InputError(
                f"Training diverged: the weights range from {minimum:.3g} to {maximum:.3g}. "
                "Use a lower `rate` (--rate)."
            )
