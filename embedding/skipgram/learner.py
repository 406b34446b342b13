"""Skip-gram as a `Learner` of the training loop, in which one step is one epoch."""

from __future__ import annotations

# Only edits need torch, and only pictures need SciPy.
__lazy_modules__ = [
    "torch",
    "wordstrata.embedding.constraints",
    "wordstrata.embedding.skipgram.picture_weights",
]

import time
from collections.abc import Mapping
from functools import partial
from typing import Self

import numpy as np
import torch

from wordstrata.core.arrays import (
    Float32Array,
    Float64Array,
    Int64Array,
    find_row_indices,
    normalize_rows,
    standardise_rows,
)
from wordstrata.core.constants import JOINT_GRAPH
from wordstrata.core.errors import ConflictError
from wordstrata.core.progress import Progress
from wordstrata.core.records import (
    Corpus,
    Edits,
    Graph,
    VersionContent,
    VisualFeatures,
    VisualSpace,
)
from wordstrata.embedding.constraints import apply_edit_constraints
from wordstrata.embedding.devices import resolve_device_type
from wordstrata.embedding.graph_builder import build_graph
from wordstrata.embedding.parallel import count_available_cpus
from wordstrata.embedding.skipgram.checkpoint import (
    PICTURE_WEIGHTS_KEY,
    encode_picture_weights,
)
from wordstrata.embedding.skipgram.kernel_state import (
    TextObjective,
    VisualObjective,
    allocate_aligned_matrix,
)
from wordstrata.embedding.skipgram.model import SkipGramModel
from wordstrata.embedding.skipgram.neighbourhoods import move_to_device, sum_neighbours
from wordstrata.embedding.skipgram.picture_weights import compute_picture_weights
from wordstrata.embedding.skipgram.postprocessing import postprocess_vectors
from wordstrata.embedding.skipgram.sampling_tables import build_text_objective
from wordstrata.embedding.skipgram.settings import SkipGram
from wordstrata.embedding.skipgram.visual_alignment import fit_visual_pca, solve_procrustes


class SkipGramLearner:
    """A stateless skip-gram learner: each epoch starts from the stored graph and its checkpoint.

    Create one with `from_corpus`.

    Parameters
    ----------
    settings
        Settings whose defaults have been resolved for `corpus`.
    corpus
        The training text.
    text_objective
        The sampling tables of `corpus`.
    visual_features
        The visual vectors of the pictured words. Empty for plain skip-gram.
    device_type
        "cpu" or "cuda", for the neighbours and the communities. All other work runs on the CPU.
    """

    def __init__(
        self,
        settings: SkipGram,
        corpus: Corpus,
        text_objective: TextObjective,
        visual_features: VisualFeatures,
        device_type: str,
    ) -> None:
        self._settings = settings
        self._corpus = corpus
        self._text_objective = text_objective
        self._visual_features = visual_features
        self._device_type = device_type
        self._is_grounded = len(visual_features.word_indices) > 0
        self._has_weights = self._is_grounded and settings.agreement
        self._has_mapping = self._is_grounded and settings.variant == "b"

    @classmethod
    def from_corpus(
        cls, settings: SkipGram, corpus: Corpus, visual_features: VisualFeatures, device: str
    ) -> Self:
        """Resolve the corpus-dependent defaults, and build the sampling tables.

        Parameters
        ----------
        settings
            The settings, in which corpus-dependent fields may be None.
        corpus
            The training text.
        visual_features
            The visual vectors of the pictured words. Empty for plain skip-gram.
        device
            "auto", "cpu" or "cuda".

        Returns
        -------
        SkipGramLearner
            A learner with one step for each epoch.

        Raises
        ------
        InputError
            If `device` is unknown or unavailable.
        """
        settings = settings.resolve_defaults(corpus, grounded=len(visual_features.word_indices) > 0)
        assert settings.window is not None
        text_objective = build_text_objective(
            corpus.counts,
            window=settings.window,
            negative_count=settings.negative,
            subsampling_threshold=settings.sample or 0,
        )
        return cls(settings, corpus, text_objective, visual_features, resolve_device_type(device))

    @property
    def step_count(self) -> int:
        """The number of epochs."""
        return self._settings.epochs

    @property
    def final_steps(self) -> set[int]:
        """The index of the last epoch, as every earlier version is superseded."""
        return {self.step_count - 1}

    def compute_step(
        self,
        step_index: int,
        contents: Mapping[str, VersionContent],
        rng: np.random.Generator,
        progress: Progress,
    ) -> dict[str, VersionContent]:
        """Train one epoch.

        Parameters
        ----------
        step_index
            The zero-based index of the epoch.
        contents
            The latest version of the graph `joint`, or nothing at the start of a new run.
        rng
            The source of all randomness in the step.
        progress
            Receives the stages of the step.

        Returns
        -------
        dict
            The next version of `joint`, with a checkpoint and the metrics `loss`,
            `words_per_second` and, in a run with pictures, `visual_loss`.

        Raises
        ------
        ConflictError
            If the latest version has no checkpoint.
        InputError
            If the weights diverged.
        """
        previous = contents.get(JOINT_GRAPH)
        with progress("Preparing the epoch", None):
            if previous and "axes" in previous.checkpoint:
                space = VisualSpace.from_checkpoint(previous.checkpoint)
            else:
                space = self._fit_visual_space()
            pictures = space.project_pictures(self._visual_features.vectors)
            picture_weights = self._resolve_picture_weights(previous, pictures)
            model = self._create_model(pictures, picture_weights)
            if previous:
                self._restore_model(model, previous)
            else:
                model.initialise_weights(rng)
            model.compile_kernel()

        with progress("Epoch", self._corpus.token_count, "words") as advance:
            start_time = time.perf_counter()
            schedule = partial(self._compute_learning_rates, step_index)
            loss, visual_loss = model.train_epoch(self._corpus, schedule, rng, advance)
            words_per_second = self._corpus.token_count / (time.perf_counter() - start_time)

        with progress("Finding neighbours", None):
            if self._settings.align and self._is_grounded:
                self._align_model(model, pictures, picture_weights)
            checkpoint = dict(model.export_word_vectors())
            metrics = {"loss": loss, "words_per_second": words_per_second}
            if self._is_grounded:
                space_arrays = space.centre, space.axes, model.mapping.copy()
                checkpoint.update(zip(VisualSpace.CHECKPOINT_KEYS, space_arrays, strict=True))
                metrics["visual_loss"] = visual_loss
            if self._has_weights:
                pictured_indices = self._visual_features.word_indices.tolist()
                pictured_words = [self._corpus.words[index] for index in pictured_indices]
                checkpoint.update(encode_picture_weights(pictured_words, picture_weights))
            previous_graph = previous.graph if previous else None
            graph = self._build_epoch_graph(
                step_index, model, pictures, picture_weights, previous_graph, rng
            )
        return {JOINT_GRAPH: VersionContent(graph, checkpoint, metrics)}

    def _compute_learning_rates(self, epoch: int, epoch_fractions: Float64Array) -> Float64Array:
        """Decay the rate to 0: linearly as in word2vec, or as 1 - t³ with negative sampling."""
        settings = self._settings
        exponent = 3 if settings.negative else 1
        return (settings.rate or 0) * (
            1 - ((epoch + epoch_fractions) / settings.epochs) ** exponent
        )

    def _fit_visual_space(self) -> VisualSpace:
        settings, vectors = self._settings, self._visual_features.vectors
        # `solve_procrustes` needs one more axis than the pictures have.
        max_dimensions = settings.dimensions - settings.align
        if self._has_mapping:
            max_dimensions = settings.visual_dimensions or max_dimensions
        if settings.reduce and self._is_grounded:
            centre, axes = fit_visual_pca(vectors, max_dimensions)
        else:
            centre = np.zeros(vectors.shape[1], np.float32)
            axes = np.eye(len(centre), min(max_dimensions, len(centre)), dtype=np.float32)
        return VisualSpace(centre, axes, mapping=np.zeros((0, settings.dimensions), np.float32))

    def _resolve_picture_weights(
        self, previous: VersionContent | None, pictures: Float32Array
    ) -> Float32Array:
        """Return the weights in the checkpoint, or else compute them. Without `agreement`, 1."""
        if not self._has_weights:
            return np.ones(len(pictures), np.float32)
        if previous and PICTURE_WEIGHTS_KEY in previous.checkpoint:
            return previous.checkpoint[PICTURE_WEIGHTS_KEY]
        return compute_picture_weights(self._corpus, self._visual_features.word_indices, pictures)

    def _create_model(self, pictures: Float32Array, picture_weights: Float32Array) -> SkipGramModel:
        settings = self._settings
        picture_count, space_dimensions = pictures.shape
        padded_pictures = allocate_aligned_matrix(
            picture_count, space_dimensions if self._has_mapping else settings.dimensions
        )
        padded_pictures[:, :space_dimensions] = pictures
        picture_indices = np.full(len(self._corpus.words), -1, np.int32)
        picture_indices[self._visual_features.word_indices] = np.arange(picture_count)
        visual_objective = VisualObjective(
            padded_pictures,
            picture_indices,
            picture_weights,
            negative_count=settings.visual_negative or 0,
            margin=settings.margin,
            weight_decay=settings.decay,
            mapping_row_count=space_dimensions if self._has_mapping else 0,
        )
        thread_count = settings.threads or count_available_cpus()
        return SkipGramModel(
            settings.dimensions, self._text_objective, visual_objective, thread_count
        )

    def _restore_model(self, model: SkipGramModel, previous: VersionContent) -> None:
        """Load the checkpoint, then apply the stored edges and edits to the input vectors."""
        if not previous.checkpoint:
            raise ConflictError(
                "The checkpoint of the previous epoch was replaced or deleted by another process."
            )
        model.load_checkpoint(previous.checkpoint)
        settings, graph = self._settings, previous.graph
        if not (settings.edge_term or graph.edits):
            return
        word_indices = find_row_indices(self._corpus.words, graph.words)
        vectors, weights = model.input_vectors[word_indices], graph.edges.weights
        unit_vectors = normalize_rows(vectors)
        neighbour_sums = sum_neighbours(unit_vectors, graph.edges.targets, weights)
        # One step of Laplacian smoothing: x += edge_term * (W x - D x).
        displacements = neighbour_sums - weights.sum(1, keepdims=True) * unit_vectors
        unit_vectors += settings.edge_term * displacements
        unit_vectors = normalize_rows(unit_vectors)
        if graph.edits:
            tensor = torch.from_numpy(unit_vectors).to(self._device_type)
            tensor = apply_edit_constraints(tensor, graph.words, graph.edits, settings.neighbours)
            unit_vectors = tensor.cpu().numpy()
        norms = np.linalg.norm(vectors, axis=1, keepdims=True)
        model.input_vectors[word_indices] = unit_vectors * norms

    def _align_model(
        self, model: SkipGramModel, pictures: Float32Array, picture_weights: Float32Array
    ) -> None:
        """Set model B's mapping to the Procrustes rotation, or rotate model A's weights by it."""
        word_vectors = standardise_rows(model.input_vectors)[self._visual_features.word_indices]
        rotation = solve_procrustes(word_vectors, pictures, picture_weights)
        if self._has_mapping:
            model.mapping[:] = rotation[:, : pictures.shape[1]].T
            return
        # Rotating inputs and outputs together leaves the linguistic loss unchanged.
        for vectors in (model.input_vectors, model.output_vectors):
            vectors[:] = vectors @ rotation[:, : len(rotation)]

    def _build_epoch_graph(
        self,
        epoch: int,
        model: SkipGramModel,
        pictures: Float32Array,
        picture_weights: Float32Array,
        previous_graph: Graph | None,
        rng: np.random.Generator,
    ) -> Graph:
        edits = previous_graph.edits if previous_graph else self._visual_features.edits
        word_indices = self._select_stored_words(epoch, edits)
        words = [self._corpus.words[index] for index in word_indices.tolist()]
        previous_communities = None
        if previous_graph and previous_graph.words == words:
            previous_communities = move_to_device(previous_graph.communities, self._device_type)
        vectors = self._compute_stored_vectors(model, word_indices, pictures, picture_weights)
        return build_graph(
            words,
            move_to_device(vectors, self._device_type),
            rng,
            neighbour_count=self._settings.neighbours,
            edits=edits,
            previous_communities=previous_communities,
            counts=self._corpus.counts[word_indices],
            preserve_norms=True,
        )

    def _select_stored_words(self, epoch: int, edits: Edits) -> Int64Array:
        """Return the token ids of the most frequent and the edited words, in alphabetical order."""
        settings, words = self._settings, self._corpus.words
        frequent_count = min(len(words), settings.vocabulary or len(words))
        if epoch < settings.epochs - 1:
            frequent_count = min(frequent_count, settings.early_vocabulary)
        word_indices = set(range(frequent_count))
        if edits:
            edited_words = [word for pair in edits for word in pair]
            word_indices.update(find_row_indices(words, edited_words).tolist())
        return np.array(sorted(word_indices, key=words.__getitem__))

    def _compute_stored_vectors(
        self,
        model: SkipGramModel,
        word_indices: Int64Array,
        pictures: Float32Array,
        picture_weights: Float32Array,
    ) -> Float32Array:
        settings = self._settings
        if not settings.centre:
            return model.input_vectors[word_indices]
        input_vectors = regression_features = model.input_vectors
        if settings.negative and self._is_grounded:
            # The visual loss shifts only a pictured word's input vector. Its output vector is
            # distributed more like those of the words whose pictures are to be predicted.
            regression_features = input_vectors + model.output_vectors
        if self._has_mapping:
            pictures = normalize_rows(pictures @ model.mapping)
        padding = (0, 0), (0, settings.dimensions - pictures.shape[1])
        return postprocess_vectors(
            input_vectors,
            word_indices,
            regression_features=regression_features,
            pictured_indices=self._visual_features.word_indices,
            pictures=np.pad(pictures, padding),
            picture_weights=picture_weights,
            smoothing=settings.smoothing or 0,
            propagation=settings.propagation,
            device_type=self._device_type,
        )
