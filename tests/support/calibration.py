"""Simulate benchmarks with a known answer, to measure the error rates of intervals and tests.

A simulation samples words from a population, and scores three embeddings of them: two that are
equally noisy, between which any significant difference is a false positive, and a less noisy one.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist

from support.rsa import create_judgements, score_matrix
from wordstrata.core.arrays import normalize_rows
from wordstrata.evaluation.clustering_metrics import score_categories
from wordstrata.evaluation.commonality import partition_variance
from wordstrata.evaluation.correlation import estimate_spearman, score_pair_ratings
from wordstrata.evaluation.inference import SIGNIFICANCE_LEVEL, compare_estimates
from wordstrata.evaluation.proportion import estimate_proportion
from wordstrata.evaluation.subsample_clustering import cluster_subsample

DIMENSIONS = 24
RELATIVE_NOISE_LEVELS = (1, 1, 0.6)


@dataclass(frozen=True)
class ErrorRates:
    """The fractions of the trials with each outcome.

    Attributes
    ----------
    coverage
        The interval contains the expected score, which is the mean over all trials.
    false_positive_rate, power
        The difference is significant between the equally noisy embeddings, and for the better one.
    difference_coverage
        The interval of the latter difference contains its expected value.
    """

    coverage: float
    false_positive_rate: float
    power: float
    difference_coverage: float


def measure_error_rates(simulate_trial, word_count, trial_count, seed=0):
    """Return the `ErrorRates` of each metric that `simulate_trial(rng, word_count)` estimates.

    Trials with too little data for an interval are left out. Raises AssertionError if a p-value
    and its interval disagree.
    """
    rng, outcomes_by_metric = np.random.default_rng([seed, word_count]), {}
    for _ in range(trial_count):
        for metric, (first, second, better) in simulate_trial(rng, word_count).items():
            [null], [gain] = (compare_estimates([(other, first)]) for other in (second, better))
            if null.difference_p is None:
                continue
            for comparison in (null, gain):
                includes_zero = comparison.difference_low <= 0 <= comparison.difference_high
                assert includes_zero == (comparison.difference_p >= SIGNIFICANCE_LEVEL)
            outcomes_by_metric.setdefault(metric, []).append(
                [
                    (first.score, *first.compute_interval()),
                    (gain.difference, gain.difference_low, gain.difference_high),
                    (null.difference_p, gain.difference_p, 0),
                ]
            )
    return {
        metric: _summarise_outcomes(outcomes) for metric, outcomes in outcomes_by_metric.items()
    }


def sample_embeddings(rng, word_count, noise_level, category_count=8):
    """Return the words' categories, their latent vectors, and the three noisy embeddings.

    Words differ in their amount of noise, and share an offset whose size varies, as hubs do.
    """
    centres = np.random.default_rng(0).standard_normal((category_count, DIMENSIONS))
    categories = rng.integers(category_count, size=word_count)
    latent_vectors = centres[categories] + 0.6 * rng.standard_normal((word_count, DIMENSIONS))
    embeddings = []
    for relative_level in RELATIVE_NOISE_LEVELS:
        noise_scales, offsets = rng.lognormal(0, 0.3, (2, word_count, 1))
        noise = (
            relative_level * noise_level * noise_scales * rng.standard_normal(latent_vectors.shape)
        )
        embeddings.append(latent_vectors + noise + 0.5 * offsets)
    return categories, normalize_rows(latent_vectors), embeddings


def simulate_ratings(rng, word_count, pairs_per_word=5):
    """Simulate 7-point ratings of random pairs, in which some words occur far more often."""
    _, latent_vectors, embeddings = sample_embeddings(rng, word_count, noise_level=1)
    frequencies = (np.arange(word_count) + 3.0) ** -0.7
    pair_shape = round(pairs_per_word * word_count), 2
    pairs = rng.choice(word_count, pair_shape, p=frequencies / frequencies.sum())
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    similarities = latent_vectors[pairs].prod(1).sum(1) + rng.normal(0, 0.1, len(pairs))
    similarities += rng.normal(0, 0.08, word_count)[pairs].sum(1)
    ratings = (2 + 5 * similarities).round().clip(1, 7)
    return {
        "spearman": [
            score_pair_ratings(vectors, pairs, ratings, with_interval=True)
            for vectors in embeddings
        ]
    }


def simulate_rdm(rng, word_count, signal=1):
    """Simulate a dissimilarity matrix, which is unrelated to the embeddings if `signal` is 0."""
    _, latent_vectors, embeddings = sample_embeddings(rng, word_count, noise_level=1)
    responses = signal * latent_vectors + rng.normal(0, 0.2, latent_vectors.shape)
    judgements = create_judgements(pdist(responses, "cosine"))
    return {"rsa_spearman": [score_matrix(vectors, judgements) for vectors in embeddings]}


def simulate_subjects(rng, word_count, subject_count=10, signal=1, noise_level=0.3):
    """Simulate a stack of matrices, whose subjects differ in noise and in the better embedding.

    Each subject's distances have a random part of the difference between the two equally noisy
    embeddings. A test that treats the subjects as fixed finds that difference significant.
    """
    _, latent_vectors, embeddings = sample_embeddings(rng, word_count, noise_level=1)
    contrast = pdist(embeddings[0], "cosine") - pdist(embeddings[1], "cosine")
    stack = []
    for noise_scale in noise_level * rng.lognormal(0, 0.4, subject_count):
        responses = signal * latent_vectors + rng.normal(0, noise_scale, latent_vectors.shape)
        pair_noise = rng.normal(0, noise_scale / 2, len(contrast))
        stack.append(
            pdist(responses, "cosine") + signal * rng.normal(0, 0.1) * contrast + pair_noise
        )
    judgements = create_judgements(stack)
    return {"rsa_spearman": [score_matrix(vectors, judgements) for vectors in embeddings]}


def simulate_within_categories(rng, word_count):
    """Simulate a matrix that is scored on the pairs within one of eight categories."""
    categories, latent_vectors, embeddings = sample_embeddings(rng, word_count, noise_level=1)
    responses = latent_vectors + rng.normal(0, 0.05, latent_vectors.shape)
    judgements = create_judgements(pdist(responses, "cosine"))
    judgements = judgements.select_pairs(np.equal(*categories[judgements.pairs.T]))
    estimates = [score_matrix(vectors, judgements) for vectors in embeddings]
    return {"rsa_spearman_within_categories": estimates}


def simulate_partition(rng, word_count, subject_count=1, pairs_per_word=None):
    """Return the components of three partitions, each of two predictors, by name.

    The first predictor is always a noisy copy of the latent vectors. The second is another such
    copy, a noisier one, or unrelated vectors, whose true unique and shared variance is 0. With
    `pairs_per_word`, the judgements are those of a random sample of the pairs.
    """
    _, latent_vectors, embeddings = sample_embeddings(rng, word_count, noise_level=1)
    noise_scales = 0.2 * rng.lognormal(0, 0.4 * (subject_count > 1), subject_count)
    judgements = create_judgements(
        [
            pdist(latent_vectors + rng.normal(0, scale, latent_vectors.shape), "cosine")
            for scale in noise_scales
        ]
    )
    if pairs_per_word:
        pair_count = len(judgements.pairs)
        judgements = judgements.select_pairs(
            rng.permutation(pair_count) < pairs_per_word * word_count
        )
    unrelated_vectors = rng.standard_normal(latent_vectors.shape)
    vectors_by_case = {
        "equal": embeddings[1],
        "weak": embeddings[1] + 3 * unrelated_vectors,
        "unrelated": unrelated_vectors,
    }
    first_ranking, estimates = judgements.rank_cosines(embeddings[0]), {}
    for case, vectors in vectors_by_case.items():
        rankings = [first_ranking, judgements.rank_cosines(vectors)]
        _, *components = partition_variance(judgements, rankings, with_interval=True)
        estimates |= {f"{case} {kind}": estimate for kind, _, estimate in components}
    return estimates


def measure_partition_coverage(simulate_trial, word_count, trial_count, seed=0):
    """Return the coverage of each component of `simulate_partition`, for its mean over the trials.

    For the unique and shared variance of the unrelated predictor it is the coverage of 0, which
    for the former is 1 minus the false-positive rate of `p_value`.
    """
    rng = np.random.default_rng([seed, word_count])
    trials = [simulate_trial(rng, word_count) for _ in range(trial_count)]
    coverages = {}
    for name in trials[0]:
        estimates = [trial[name] for trial in trials if trial[name].note is None]
        low, high = np.transpose([estimate.compute_interval() for estimate in estimates])
        is_null = name in ("unrelated unique", "unrelated shared")
        expected = 0 if is_null else np.mean([estimate.score for estimate in estimates])
        coverages[name] = float(np.mean((low <= expected) & (expected <= high)))
        if name.endswith("unique"):
            p_values = np.array([estimate.p_value for estimate in estimates])
            assert np.array_equal(low > 0, p_values < SIGNIFICANCE_LEVEL)
    return coverages


def simulate_word_ratings(rng, word_count):
    """Simulate one rating for each word, as of concreteness."""
    _, latent_vectors, embeddings = sample_embeddings(rng, word_count, noise_level=1)
    ratings, word_indices = (20 * latent_vectors[:, 0]).round(), np.arange(word_count)[:, None]
    return {
        "entropy_spearman": [
            estimate_spearman(vectors[:, 0], ratings, word_indices, with_interval=True)
            for vectors in embeddings
        ]
    }


def simulate_categories(rng, word_count, noise_level=1.5, resample_count=100):
    """Simulate categories of 10 words on average, and at most 40 categories."""
    category_count = min(40, max(3, word_count // 10))
    categories, _, embeddings = sample_embeddings(rng, word_count, noise_level, category_count)
    members = [np.flatnonzero(categories == category) for category in range(category_count)]
    estimates = [score_categories(vectors, members, resample_count) for vectors in embeddings]
    return {metric: [estimate[metric] for estimate in estimates] for metric in estimates[0]}


def simulate_hits(rng, word_count):
    """Simulate the success of a retrieval task, whose difficulty varies among the words."""
    difficulties = rng.normal(0.5, 1, word_count)
    hits = [
        difficulties + rng.normal(level - 1, 1, word_count) < 0 for level in RELATIVE_NOISE_LEVELS
    ]
    return {"P@k": [estimate_proportion(flags, with_interval=True) for flags in hits]}


def cluster_graph_with_kernel(candidates, cosines):
    """Replace `clustering_metrics.cluster_graph` by the same algorithm, compiled for speed."""
    is_sampled = np.ones(len(candidates), bool)
    return [cluster_subsample(candidates, cosines, is_sampled, 10, seed) for seed in range(20)]


def _summarise_outcomes(outcomes):
    scores, differences, p_values = np.transpose(outcomes, (1, 2, 0))

    def compute_coverage(values, lower_bounds, upper_bounds):
        return float(np.mean((lower_bounds <= values.mean()) & (values.mean() <= upper_bounds)))

    false_positive_rate, power, _ = (p_values < SIGNIFICANCE_LEVEL).mean(1).tolist()
    return ErrorRates(
        compute_coverage(*scores), false_positive_rate, power, compute_coverage(*differences)
    )
