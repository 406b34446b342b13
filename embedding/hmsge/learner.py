"""Train the two layers of HM-SGE (the paper's Algorithm 1), with one iteration in each step."""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from wordstrata.core.arrays import find_row_indices
from wordstrata.core.constants import JOINT_GRAPH, StartKind
from wordstrata.core.records import Edges, Graph, VersionContent
from wordstrata.embedding.adjacency import SymmetricAdjacency
from wordstrata.embedding.base import FusionTask
from wordstrata.embedding.fusion_learner import (
    Contents,
    FusionLearner,
    Stage,
    mark_last_stage_final,
)
from wordstrata.embedding.hmsge.inputs import PreparedInputs
from wordstrata.embedding.hmsge.objective import Objective, SimilarityGraph
from wordstrata.embedding.hmsge.optimiser import minimise_objective
from wordstrata.embedding.hmsge.settings import HMSGE
from wordstrata.embedding.linalg import min_max_scale_rows, standardise_rows

_DEFAULT_TEMPERATURE = 0.7
_AGREEMENT_TEMPERATURE = 0.07
# The mixing weight of a word's ridge-predicted modality. Each modality that it has gets 1.
_PREDICTED_MODALITY_WEIGHT = 3.0
# The mixing weight of the input edges in layer 2, where they preserve the nearest neighbours.
_JOINT_INPUT_EDGE_WEIGHT = 0.9


class HMSGELearner(FusionLearner[HMSGE]):
    """The learner of `HMSGE`. See `FusionLearner` for the parameters.

    The target of each fit is a mixture of graphs with per-word mixing weights. This implements the
    paper's inductive inference: a word that lacks a modality takes its row of the target from the
    modalities that it has.
    """

    def __init__(self, settings: HMSGE, task: FusionTask) -> None:
        super().__init__(settings, task)
        self._predicted_weight = _PREDICTED_MODALITY_WEIGHT * settings.ridge
        self._inputs = PreparedInputs(settings, task.words, task.inputs, self._device)
        self._is_present = {name: edges.is_present for name, edges in self._inputs.edges.items()}

    def _build_stages(self) -> list[Stage]:
        settings, start = self._settings, self._task.start
        coupled_count = 0 if settings.layer == 2 else settings.iterations
        joint_count = 0 if settings.layer == 1 else settings.joint_iterations
        coupled_stage = Stage("Coupling the modalities", self._couple_modalities)

        # A continued run has at least one iteration in the layer in which it starts.
        if start == StartKind.JOINT:
            # A fit undoes multiscale smoothing, whereas single-scale smoothing would accumulate.
            smooth = settings.smoothing > 0 and settings.multiscale
            return mark_last_stage_final(self._build_joint_stages(max(joint_count, 1), smooth))
        if start == StartKind.MODALITIES:
            layer_1 = [coupled_stage] * max(coupled_count, 1)
        else:
            layer_1 = [Stage("Fitting each modality", self._fit_inputs)]
            layer_1 += [coupled_stage] * coupled_count
        layer_2 = [Stage("Concatenating the modalities", self._initialise_joint_graph)]
        layer_2 += self._build_joint_stages(joint_count, settings.smoothing > 0)
        return [*mark_last_stage_final(layer_1), *mark_last_stage_final(layer_2)]

    def _build_joint_stages(self, stage_count: int, smooth: bool) -> list[Stage]:
        """Return `stage_count` fits of the joint graph. If `smooth`, the last is smoothed."""
        return [
            Stage(
                "Fitting the joint graph",
                partial(self._fit_joint_graph, smooth=smooth and index == stage_count - 1),
            )
            for index in range(stage_count)
        ]

    def _fit_inputs(self, contents: Contents, rng: np.random.Generator) -> Contents:
        return {name: self._fit_input(name, rng) for name in self._task.inputs}

    def _fit_input(self, name: str, rng: np.random.Generator) -> VersionContent:
        """Fit a modality to its input graph G0 alone, starting from the principal components."""
        components = self._inputs.compute_components(name)
        word_count, component_count = components.shape
        # A column of zeros would get no gradient, so any remaining columns start as noise.
        noise = rng.standard_normal(
            (word_count, self._settings.dimensions - component_count), np.float32
        )
        initial_vectors = torch.cat([components, 1e-3 * self._to_tensor(noise)], 1)
        if self._settings.layer == 2:
            return VersionContent(self._build_graph(name, initial_vectors, {}, rng))

        is_missing = ~self._is_present[name]
        mixing_weights = _normalize_mixing_weights(
            is_present + self._predicted_weight * is_missing
            if source_name == name
            else is_present & is_missing
            for source_name, is_present in self._is_present.items()
        )
        target_terms = list(zip(mixing_weights, self._inputs.graphs.values(), strict=True))
        adjacency = SymmetricAdjacency.from_edges(
            *self._mix_edges(mixing_weights, self._get_input_edges())
        )
        return self._fit_graph(name, initial_vectors, target_terms, adjacency, {}, rng)

    def _couple_modalities(self, contents: Contents, rng: np.random.Generator) -> Contents:
        return {name: self._couple_modality(name, contents, rng) for name in self._task.inputs}

    def _couple_modality(
        self, name: str, contents: Contents, rng: np.random.Generator
    ) -> VersionContent:
        """Fit Eq. 1: the input, the previous version, and the other modalities' versions."""
        graph_settings, is_present = self._settings.get_graph_settings(name), self._is_present[name]
        other_names = [other_name for other_name in self._task.inputs if other_name != name]
        term_weights = [
            graph_settings.alpha * is_present,
            (1 - graph_settings.alpha) * is_present + self._predicted_weight * ~is_present,
        ]
        for other_name in other_names:
            other_weight = graph_settings.beta * self._inputs.edges[other_name].modality_weight
            beta = other_weight / self._inputs.edges[name].modality_weight
            term_weights.append(beta * is_present + (~is_present & self._is_present[other_name]))
        mixing_weights = _normalize_mixing_weights(term_weights)

        previous = self._load_similarity_graph(name, contents)
        graphs = [self._inputs.graphs[name], previous]
        edges = [self._task.inputs[name].edges, contents[name].graph.edges]
        for other_name in other_names:
            graphs.append(self._load_similarity_graph(other_name, contents))
            edges.append(contents[other_name].graph.edges)
        target_terms = list(zip(mixing_weights, graphs, strict=True))
        is_user_weighted = self._find_user_weighted_words(contents[name].graph)
        edge_mixing_weights = mixing_weights * ~is_user_weighted
        edge_mixing_weights[1] += is_user_weighted
        adjacency = SymmetricAdjacency.from_edges(*self._mix_edges(edge_mixing_weights, edges))
        return self._fit_graph(name, previous.unit_vectors, target_terms, adjacency, contents, rng)

    def _initialise_joint_graph(self, contents: Contents, rng: np.random.Generator) -> Contents:
        graph = self._build_graph(JOINT_GRAPH, self._concatenate_vectors(contents), contents, rng)
        return {JOINT_GRAPH: VersionContent(graph)}

    def _fit_joint_graph(
        self, contents: Contents, rng: np.random.Generator, *, smooth: bool
    ) -> Contents:
        """Fit Eq. 1 without its last term. The input graph is that of the concatenation."""
        previous = self._load_similarity_graph(JOINT_GRAPH, contents)
        concatenation = SimilarityGraph(
            standardise_rows(self._concatenate_vectors(contents)), previous.temperature
        )
        alpha = self._settings.joint.alpha
        ones = torch.ones(len(self._task.words), device=self._device)
        target_terms = [(alpha * ones, concatenation), ((1 - alpha) * ones, previous)]

        is_user_weighted = self._find_user_weighted_words(contents[JOINT_GRAPH].graph)
        input_weights = _normalize_mixing_weights(self._is_present.values()) * ~is_user_weighted
        targets, weights = self._mix_edges(
            [*(_JOINT_INPUT_EDGE_WEIGHT * input_weights), (1 - _JOINT_INPUT_EDGE_WEIGHT) * ones],
            [*self._get_input_edges(), contents[JOINT_GRAPH].graph.edges],
        )
        # Not in the paper: weighting by the mean input cosine suppresses an edge that only one
        # modality supports, such as that between two objects that merely look alike.
        communities = self._to_tensor(contents[JOINT_GRAPH].graph.communities)
        mean_cosines = self._inputs.compute_mean_cosines(targets, weights != 0, communities)
        agreements = (mean_cosines / _AGREEMENT_TEMPERATURE).exp_()
        weights *= agreements.masked_fill_(is_user_weighted[:, None], 1)
        adjacency = SymmetricAdjacency.from_edges(
            targets, torch.nn.functional.normalize(weights, p=1)
        )
        postprocess: Callable[[Tensor], Tensor] | None = None
        if smooth and contents[JOINT_GRAPH].graph.user_weights:
            postprocess = partial(_add_offsets, self._compute_smoothing_offsets(contents, rng))
        elif smooth:
            is_continued = self._task.start == StartKind.JOINT
            postprocess = partial(
                self._inputs.smooth_vectors, targets, mean_cosines, align=is_continued
            )
        content = self._fit_graph(
            JOINT_GRAPH,
            previous.unit_vectors,
            target_terms,
            adjacency,
            contents,
            rng,
            postprocess=postprocess,
        )
        return {JOINT_GRAPH: content}

    def _compute_smoothing_offsets(self, contents: Contents, rng: np.random.Generator) -> Tensor:
        """Return how smoothing moves each vector of a joint fit that ignores user-set weights.

        Smoothing a fit with those weights would remove most of their effect.
        """
        graph = replace(contents[JOINT_GRAPH].graph, user_weights={}, edits={})
        plain_contents = {**contents, JOINT_GRAPH: VersionContent(graph)}
        smoothed, fitted = (
            self._fit_joint_graph(plain_contents, deepcopy(rng), smooth=smooth)[JOINT_GRAPH].graph
            for smooth in (True, False)
        )
        return self._to_tensor(smoothed.vectors - fitted.vectors)

    def _fit_graph(
        self,
        graph_name: str,
        initial_vectors: Tensor,
        target_terms: Sequence[tuple[Tensor, SimilarityGraph]],
        adjacency: SymmetricAdjacency,
        contents: Contents,
        rng: np.random.Generator,
        *,
        postprocess: Callable[[Tensor], Tensor] | None = None,
    ) -> VersionContent:
        """Minimise the objective for one graph, and build its next version."""
        settings, graph_settings = self._settings, self._settings.get_graph_settings(graph_name)
        objective = Objective(
            [(weights, graph) for weights, graph in target_terms if weights.any()],
            self._get_temperature(graph_name, initial_vectors.shape[1]),
            adjacency,
            graph_settings.edge_term,
        )
        vectors, loss = minimise_objective(
            objective,
            initial_vectors,
            rng,
            step_count=graph_settings.steps if graph_name in contents else settings.first_steps,
            learning_rate=settings.rate,
            block_size=settings.block,
        )
        if settings.rescale:
            vectors = min_max_scale_rows(vectors)
        if postprocess:
            vectors = postprocess(vectors)
        graph = self._build_graph(graph_name, vectors, contents, rng)
        return VersionContent(graph, metrics={"loss": float(loss)})

    def _find_user_weighted_words(self, graph: Graph) -> Tensor:
        """Return whether each word has a user-set weight. Its row of A is then that of `graph`."""
        is_user_weighted = np.zeros(len(graph.words), bool)
        sources = [source for source, _ in graph.user_weights]
        is_user_weighted[find_row_indices(graph.words, sources)] = True
        return self._to_tensor(is_user_weighted)

    def _mix_edges(
        self, mixing_weights: Iterable[Tensor], edge_sets: Iterable[Edges]
    ) -> tuple[Tensor, Tensor]:
        """Concatenate several graphs' edge targets, and their weights times the mixing weights."""
        targets, weights = [], []
        for word_weights, edges in zip(mixing_weights, edge_sets, strict=True):
            if word_weights.any():
                targets.append(self._to_tensor(edges.targets))
                weights.append(word_weights[:, None] * self._to_tensor(edges.weights))
        return torch.cat(targets, 1), torch.cat(weights, 1)

    def _get_input_edges(self) -> list[Edges]:
        return [modality.edges for modality in self._task.inputs.values()]

    def _get_community_settings(self, graph_name: str) -> tuple[int, float]:
        graph_settings = self._settings.get_graph_settings(graph_name)
        return graph_settings.communities, graph_settings.mu

    def _get_temperature(self, graph_name: str, dimensions: int) -> float:
        bandwidth = self._settings.get_graph_settings(graph_name).bandwidth
        return bandwidth * dimensions if bandwidth else _DEFAULT_TEMPERATURE

    def _load_similarity_graph(self, graph_name: str, contents: Contents) -> SimilarityGraph:
        """Return the similarity graph of the latest version of `graph_name`, on the device."""
        graph = contents[graph_name].graph
        return SimilarityGraph(
            self._to_tensor(graph.vectors),
            self._get_temperature(graph_name, graph.vectors.shape[1]),
            self._to_tensor(graph.communities),
            self._settings.get_graph_settings(graph_name).mu,
        )

    def _concatenate_vectors(self, contents: Contents) -> Tensor:
        """Concatenate the latest vectors of the modalities, column-wise."""
        vectors = [self._to_tensor(contents[name].graph.vectors) for name in self._task.inputs]
        return torch.cat(vectors, 1)


def _add_offsets(offsets: Tensor, vectors: Tensor) -> Tensor:
    return standardise_rows(vectors) + offsets


def _normalize_mixing_weights(term_weights: Iterable[Tensor]) -> Tensor:
    """Stack per-word weights to shape (term_count, word_count), with columns that sum to 1."""
    stacked = torch.stack(list(term_weights)).float()
    return stacked / stacked.sum(0)
