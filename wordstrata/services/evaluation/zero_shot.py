"""Score versions on labelling and retrieving images that their training never used."""

from collections.abc import Iterator, Mapping

import numpy as np

from wordstrata.core.arrays import find_row_indices
from wordstrata.core.errors import InputError
from wordstrata.evaluation.scores import BenchmarkScore, compute_fingerprint
from wordstrata.evaluation.zero_shot import (
    FOLD_COUNT,
    compute_ranks,
    compute_ridge_ranks,
    estimate_precision_at_k,
)
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.runs import find_run, get_run
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version
from wordstrata.services.image_matching import compute_held_out_mask, match_images
from wordstrata.services.image_search import read_visual_space

_DEFAULT_HOLD_OUT = 0.25


def score_zero_shot(
    database: Database,
    readers: Mapping[str, VersionReader],
    visual_reader: VersionReader,
    *,
    with_interval: bool,
) -> Iterator[BenchmarkScore]:
    """Score zero-shot labelling and retrieval.

    The queries are the held-out words. The candidates are all words that have an image and are in
    every version, whether held out or not.

    Parameters
    ----------
    database
        The database that holds the versions' runs.
    readers
        The versions to score, by reference.
    visual_reader
        The visual modality.
    with_interval
        Whether to model the sampling error.

    Yields
    ------
    BenchmarkScore
        The precision at each cutoff, for each version and task.

    Raises
    ------
    InputError
        If a version was trained on these images without a hold-out, or too few are held out.
    """
    visual_version = visual_reader.version
    hold_out_by_ref = {
        ref: _get_hold_out(database, reader.version, visual_version)
        for ref, reader in readers.items()
    }
    shared_words = set.intersection(*(set(reader.words) for reader in readers.values()))
    image_matches = match_images(sorted(shared_words), visual_reader)
    # Held-out sets are nested, so the smallest fraction is held out of every version.
    hold_out = min(filter(None, hold_out_by_ref.values()), default=_DEFAULT_HOLD_OUT)
    is_held_out = compute_held_out_mask(image_matches.words, hold_out)
    held_out_count = int(is_held_out.sum())
    if held_out_count < FOLD_COUNT:
        raise InputError(
            f"`zero_shot` (--zero-shot) needs at least {FOLD_COUNT} held-out words of "
            f"{visual_version.ref} that are in every version, but there are {held_out_count}."
        )
    image_vectors = image_matches.read_vectors()
    total_count = int(compute_held_out_mask(visual_reader.words, hold_out).sum())
    basis = compute_fingerprint(visual_version.hash, image_matches.words, is_held_out)

    for ref, reader in readers.items():
        is_grounded = hold_out_by_ref[ref] is not None
        word_vectors = reader.read_vectors(find_row_indices(reader.words, image_matches.words))
        labelling_ranks = compute_ridge_ranks(
            image_vectors, word_vectors, is_held_out, fit_on_seen=not is_grounded
        )
        if is_grounded:
            visual_space = read_visual_space(reader)
            retrieval_ranks = compute_ranks(
                visual_space.project_words(word_vectors[is_held_out]),
                visual_space.project_pictures(image_vectors),
                np.flatnonzero(is_held_out),
            )
        else:
            retrieval_ranks = compute_ridge_ranks(
                word_vectors, image_vectors, is_held_out, fit_on_seen=True
            )
        for task, ranks in (("labelling", labelling_ranks), ("retrieval", retrieval_ranks)):
            for metric, estimate in estimate_precision_at_k(
                ranks, with_interval=with_interval
            ).items():
                yield BenchmarkScore(
                    ref, task, metric, estimate, held_out_count, total_count, basis
                )


def _get_hold_out(database: Database, version: Version, visual_version: Version) -> float | None:
    """Return the fraction of the images that training held out, or None if it used no images."""
    run = get_run(database, version.run)
    hold_out = run.settings.get("hold_out")
    input_hashes = [run_input.hash for run_input in run.inputs.values()]
    if hold_out and input_hashes == [visual_version.hash]:
        return float(hold_out)
    if _is_derived_from(database, version, visual_version):
        raise InputError(
            f"`zero_shot` (--zero-shot) cannot score {version.ref}, which derives from images of "
            f"{visual_version.graph!r} that were not held out. Use `train skipgram --visual "
            f"{visual_version.graph} --hold-out {_DEFAULT_HOLD_OUT}`."
        )
    return None


def _is_derived_from(database: Database, version: Version, source: Version) -> bool:
    """Return whether any version of `source`'s graph is `version` or a transitive input of it."""
    visited_graphs = {f"{version.run}/{version.graph}"}
    run_queue = [version.run]
    for run_name in run_queue:
        if (run := find_run(database, run_name)) is None:
            continue
        parent_refs = [run_input.ref for run_input in run.inputs.values()]
        if run.start_ref:
            parent_refs.append(run.start_ref)
        for ref in parent_refs:
            if (graph_ref := ref.partition("@")[0]) not in visited_graphs:
                visited_graphs.add(graph_ref)
                run_queue.append(graph_ref.partition("/")[0])
    return f"{source.run}/{source.graph}" in visited_graphs
