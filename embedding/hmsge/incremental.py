"""Add words to a trained HM-SGE run, or update it to changed inputs, without a new fit."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from wordstrata.core.arrays import Int64Array, find_row_indices
from wordstrata.core.constants import JOINT_GRAPH, StartKind
from wordstrata.core.records import Edits, Graph, VersionContent
from wordstrata.embedding.constraints import apply_edit_constraints
from wordstrata.embedding.fusion_learner import Contents, Stage
from wordstrata.embedding.graph_builder import assemble_graph
from wordstrata.embedding.hmsge.learner import HMSGELearner
from wordstrata.embedding.hmsge.placement import VectorPredictor
from wordstrata.embedding.hmsge.settings import requires_retraining
from wordstrata.embedding.kmeans import assign_to_centroids, compute_centroids

# A vector is stale if its cosine with its prediction is below this.
_STALE_COSINE = 0.993
# Below this median cosine, the predictions are too inexact to replace a trained vector.
_MIN_MEDIAN_COSINE = 0.98
# The maximum number of stale vectors that are replaced for each added, changed or removed word.
_REFRESHES_PER_CHANGE = 3


class IncrementalLearner(HMSGELearner):
    """The learner of `HMSGE` for `add_words` and `update`. It places the added and changed words.

    A graph in `contents` has the words of the previous run until its step has run.
    """

    def _build_stages(self) -> list[Stage]:
        if self._task.start == StartKind.UPDATE:
            # One step is published atomically, and is not read back.
            return [Stage("Updating the graphs", self._update_graphs, is_final=True)]
        graph_names_by_title = {
            "Adding words to each modality": list(self._task.inputs),
            "Adding words to the joint graph": [JOINT_GRAPH],
        }
        return [
            Stage(title, partial(self._place_in_graphs, graph_names), is_final=True)
            for title, graph_names in graph_names_by_title.items()
        ]

    @cached_property
    def _predictor(self) -> VectorPredictor:
        return VectorPredictor(self._settings, self._inputs)

    def _update_graphs(self, contents: Contents, rng: np.random.Generator) -> Contents:
        previous = contents[JOINT_GRAPH].graph
        if requires_retraining(*self._count_changes(previous)):
            return self._retrain_graphs(contents, rng)
        return self._place_in_graphs([*self._task.inputs, JOINT_GRAPH], contents, rng)

    def _retrain_graphs(self, contents: Contents, rng: np.random.Generator) -> Contents:
        """Run the stages of a new run, and then apply the edits of the previous graphs."""
        trained: dict[str, VersionContent] = {}
        for stage in super()._build_stages():
            trained |= stage.run(trained, rng)
        for name, content in trained.items():
            graph, edits = content.graph, self._select_edits(contents[name].graph)
            if edits != graph.edits:
                vectors = self._apply_edits(self._to_tensor(graph.vectors), edits)
                communities = self._to_tensor(graph.communities)
                graph = self._assemble_graph(name, vectors, communities, edits)
                trained[name] = replace(content, graph=graph)
        return trained

    def _place_in_graphs(
        self, graph_names: Iterable[str], contents: Contents, rng: np.random.Generator
    ) -> Contents:
        return {
            name: VersionContent(self._place_words(name, contents[name].graph))
            for name in graph_names
        }

    def _place_words(self, graph_name: str, previous: Graph) -> Graph:
        """Build a graph's next version. It is not centred, since that would move every word."""
        row_indices = self._find_unchanged_rows(previous)
        is_fixed = self._to_tensor(row_indices >= 0)
        vectors = self._to_tensor(previous.vectors[row_indices])
        predictions = self._predictor.predict_vectors(graph_name, vectors, is_fixed)
        edits, is_update = self._select_edits(previous), self._task.start == StartKind.UPDATE
        is_placed = ~is_fixed
        if is_update and graph_name == JOINT_GRAPH:
            cosines = torch.linalg.vecdot(vectors, predictions)
            is_placed[self._select_stale_rows(cosines, is_fixed, previous)] = True
        vectors = torch.where(is_placed[:, None], predictions, vectors)
        if is_update:
            vectors = self._apply_edits(vectors, edits)

        communities = self._to_tensor(previous.communities[row_indices])
        community_ids, labels = communities[is_fixed].unique(return_inverse=True)
        centroids = compute_centroids(vectors[is_fixed], labels, len(community_ids))
        nearest_ids = community_ids[assign_to_centroids(vectors, centroids)]
        communities = torch.where(is_fixed, communities, nearest_ids)
        return self._assemble_graph(graph_name, vectors, communities, edits)

    def _select_stale_rows(self, cosines: Tensor, is_fixed: Tensor, previous: Graph) -> Tensor:
        """Return the unchanged, unedited words whose `cosines` with their predictions are lowest.

        A smoothed vector depends on the word's neighbours, so it becomes stale as they change.
        """
        is_stale = is_fixed & (cosines < _STALE_COSINE)
        is_stale &= cosines[is_fixed].median() >= _MIN_MEDIAN_COSINE
        edited_words = [word for pair in self._select_edits(previous) for word in pair]
        is_stale[self._to_tensor(find_row_indices(self._task.words, edited_words))] = False
        [stale_indices] = torch.where(is_stale)
        max_count = _REFRESHES_PER_CHANGE * self._count_changes(previous)[0]
        return stale_indices[cosines[stale_indices].argsort(stable=True)[:max_count]]

    def _find_unchanged_rows(self, previous: Graph) -> Int64Array:
        """Return each word's row index in `previous`, or -1 if it was added or changed."""
        row_indices = find_row_indices(previous.words, self._task.words)
        changed_indices = find_row_indices(self._task.words, self._task.changed_words)
        row_indices[changed_indices[changed_indices >= 0]] = -1
        return row_indices

    def _count_changes(self, previous: Graph) -> tuple[int, int]:
        """Return the number of added, changed and removed words, and that of the other words."""
        unchanged_count = int((self._find_unchanged_rows(previous) >= 0).sum())
        return len({*previous.words, *self._task.words}) - unchanged_count, unchanged_count

    def _select_edits(self, previous: Graph) -> Edits:
        """Return the edits of `previous` whose words remain."""
        words = set(self._task.words)
        return {pair: kind for pair, kind in previous.edits.items() if words.issuperset(pair)}

    def _apply_edits(self, vectors: Tensor, edits: Edits) -> Tensor:
        return apply_edit_constraints(vectors, self._task.words, edits, self._settings.neighbours)

    def _assemble_graph(
        self, graph_name: str, unit_vectors: Tensor, communities: Tensor, edits: Edits
    ) -> Graph:
        return assemble_graph(
            self._task.words,
            unit_vectors,
            communities,
            neighbour_count=self._settings.neighbours,
            edits=edits,
            mu=self._settings.get_graph_settings(graph_name).mu,
            inferred=self._compute_inferred_mask(graph_name),
        )
