"""Compare `predict` with scikit-learn: accuracy, calibration, time and memory."""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from measurement import (
    DATA_DIRECTORY_HELP,
    measure_peak_memory,
    measure_python_process,
    measure_seconds,
    print_row,
)
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from workspaces import open_temporary_workspace

from wordstrata import Concat
from wordstrata.core.arrays import normalize_rows
from wordstrata.regression.cross_validation import RatedWords, cross_validate
from wordstrata.regression.inputs import Predictors, iter_blocks
from wordstrata.regression.products import limit_numpy_threads
from wordstrata.regression.uncertainty import INTERVAL_FACTOR

PENALTIES = np.logspace(-2, 5, 15)
TEST_FOLD_COUNT = 5
MEDIUM_RATED_COUNT = 2_500
LARGE_RATED_COUNT = 20_000
LARGE_PREDICTED_COUNT = 200_000


def load_npz(path: Path) -> pd.DataFrame:
    """Return the vectors of an .npz file, indexed by word."""
    with np.load(path) as arrays:
        return pd.DataFrame(arrays["vectors"].astype(np.float32), arrays["words"])


def load_nouns(directory: Path) -> dict[str, pd.DataFrame]:
    """Return the four modalities of the nouns that have all of them."""
    pairs = pd.read_csv(directory / "nouns/attributes.tsv", sep="\t")
    text = pd.read_csv(directory / "nouns/text.vec", sep=" ", skiprows=1, header=None, index_col=0)
    frames = {
        "text": text.dropna(axis=1),
        "visual": pd.read_csv(directory / "nouns/visual.csv", index_col=0),
        "definitions": load_npz(directory / "nouns/definitions.npz"),
        "attributes": pd.crosstab(pairs["concept"], pairs["feature"]).clip(upper=1),
    }
    words = sorted(set.intersection(*(set(frame.index) for frame in frames.values())))
    return {name: frame.loc[words].astype(np.float32) for name, frame in frames.items()}


def load_concepts(directory: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the definitions and the visual vectors of the concepts, in one random order."""
    definitions = load_npz(directory / "concepts/definitions.npz").sample(frac=1, random_state=0)
    return definitions, load_npz(directory / "concepts/visual.npz").loc[definitions.index]


def iter_tasks(directory: Path) -> Iterator[tuple[str, list[pd.DataFrame], pd.DataFrame]]:
    """Yield the title, the predictors and the target of each task."""
    nouns = load_nouns(directory)
    for target, names in (
        ("attributes", ["text"]),
        ("attributes", ["text", "visual", "definitions"]),
        ("visual", ["text", "definitions"]),
        ("text", ["visual", "definitions", "attributes"]),
    ):
        yield f"{target} from {' + '.join(names)}", [nouns[name] for name in names], nouns[target]
    ratings = pd.read_csv(directory / "ratings/usf_concretness.txt", sep="\t", header=None)
    ratings = ratings.groupby(0).first()
    words = ratings.index.intersection(nouns["text"].index)
    yield "concreteness from text", [nouns["text"].loc[words]], ratings.loc[words]
    definitions, visual = load_concepts(directory)
    yield "concepts' visual from definitions", [definitions[:1_000]], visual[:1_000]


def compute_scores(predictions: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the mean correlation and R² of the features, the words' mean cosine, and -MSE."""
    is_varying = targets.std(0) > 0
    predicted, observed = (
        normalize_rows((matrix - matrix.mean(0)).T[is_varying]) for matrix in (predictions, targets)
    )
    return np.array(
        [
            (predicted * observed).sum(1).mean(),
            r2_score(targets[:, is_varying], predictions[:, is_varying]),
            (normalize_rows(predictions) * normalize_rows(targets)).sum(1).mean(),
            -np.mean((predictions - targets) ** 2),
        ]
    )


def iter_ridge_predictions(
    matrices: list[np.ndarray], targets: np.ndarray, splits: list[tuple[np.ndarray, np.ndarray]]
) -> Iterator[np.ndarray]:
    """Yield the out-of-fold predictions of RidgeCV on raw, normalised and standardised inputs."""
    vectors = np.hstack(matrices, dtype=float)
    normalised = np.hstack(list(map(normalize_rows, matrices)), dtype=float)
    for inputs in (vectors, normalised, vectors / (vectors.std(0) + 1e-6)):
        for alpha_per_target in (False, True):
            ridge = RidgeCV(PENALTIES, alpha_per_target=alpha_per_target)
            yield cross_val_predict(ridge, inputs, targets, cv=splits).reshape(targets.shape)


def compare_accuracy(directory: Path) -> None:
    """Print each task's scores on unseen words, beside the best of six ridge regressions."""
    print_row("Task", "Words", "Correlation", "R²", "Cosine", "MSE", "Coverage", "Error ratio")
    for title, frames, target in iter_tasks(directory):
        matrices, targets = [frame.to_numpy() for frame in frames], target.to_numpy(np.float32)
        predictors, rng = Predictors(matrices), np.random.default_rng(0)
        group_ids = RatedWords.from_words(target.index, predictors, targets).group_ids
        folds = rng.permutation(len(targets))[group_ids] % TEST_FOLD_COUNT
        splits = [
            (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
            for fold in range(TEST_FOLD_COUNT)
        ]
        predictions, errors = np.empty_like(targets), np.empty_like(targets)
        for training, test in splits:
            rated = RatedWords.from_words(
                target.index[training], predictors.select_rows(training), targets[training]
            )
            predictions[test], errors[test] = predict_in_memory(rated, predictors.select_rows(test))
        ridge_predictions = iter_ridge_predictions(matrices, targets, splits)
        ridge_scores = np.max([compute_scores(result, targets) for result in ridge_predictions], 0)
        scores, residuals = compute_scores(predictions, targets), predictions - targets
        print_row(
            title,
            len(targets),
            *(f"{scores[index]:.3f} ({ridge_scores[index]:.3f})" for index in range(3)),
            f"{scores[3] / ridge_scores[3] - 1:+.0%}",
            f"{np.mean(abs(residuals) <= INTERVAL_FACTOR * errors):.1%}",
            f"{np.linalg.norm(residuals) / np.linalg.norm(errors):.2f}",
        )


@limit_numpy_threads()
def predict_in_memory(rated: RatedWords, predictors: Predictors) -> np.ndarray:
    """Return the predictions and their standard errors, as `predict` computes them."""
    rng = np.random.default_rng(0)
    error_model = cross_validate(rated, rng).error_model
    regressor = rated.fit_regressor(np.arange(len(rated.targets)), rng)
    results = np.empty((2, len(predictors), rated.targets.shape[1]), np.float32)
    for block in iter_blocks(len(predictors)):
        values, similarities = regressor.predict_features(predictors.select_rows(block))
        results[:, block] = values, error_model.estimate_errors(values, similarities)
    return results


def run_peer(
    estimator: RidgeCV, vectors: np.ndarray, targets: np.ndarray, new_vectors: np.ndarray
) -> None:
    """Cross-validate `estimator` with as many folds as `predict`, fit it, and predict."""
    cross_val_predict(estimator, vectors, targets, cv=10 if len(targets) <= 1_000 else 5)
    estimator.fit(vectors, targets).predict(new_vectors)


def compare_speed(
    title: str, frames: list[pd.DataFrame], target: pd.DataFrame, kernel_peer: object
) -> None:
    """Print the times for a `target` that the first words of `frames` have."""
    rated_count, matrices = len(target), [frame.to_numpy() for frame in frames]
    predictors, targets = Predictors(matrices), target.to_numpy()
    rated = RatedWords.from_words(target.index, predictors.select_rows(slice(rated_count)), targets)
    job = partial(predict_in_memory, rated, predictors.select_rows(slice(rated_count, None)))
    print_row(title, "In memory", *measure_peak_memory(psutil.Process(), job))
    with open_temporary_workspace() as (workspace, directory):
        for index, frame in enumerate(frames):
            workspace.ingest(frame, f"predictor{index}")
        reference = workspace.train(Concat(), "base").ref if len(frames) > 1 else "input/predictor0"
        workspace.ingest(target, "target")
        job = partial(workspace.predict, "target", from_=reference)
        print_row(title, "Python", measure_seconds(job), "")
        arguments = ["predict", "target", directory / "out.csv", "--from", reference]
        arguments += ["--workspace", directory / "workspace"]
        print_row(title, "CLI", *measure_python_process("-m", "wordstrata", *arguments))
    vectors = np.hstack(list(map(normalize_rows, matrices)))
    for name, estimator in (("RidgeCV", RidgeCV(PENALTIES)), ("Tuned kernel ridge", kernel_peer)):
        job = partial(run_peer, estimator, vectors[:rated_count], targets, vectors[rated_count:])
        print_row(title, name, *measure_peak_memory(psutil.Process(), job))


def build_kernel_peer() -> GridSearchCV:
    """Return a kernel ridge regression that tunes its penalty and its RBF kernel's width."""
    grid = {"alpha": np.logspace(-3, 1, 5), "gamma": [0.03, 0.1, 0.3]}
    return GridSearchCV(KernelRidge(kernel="rbf"), grid, scoring="neg_mean_squared_error")


def compare_small_speed(directory: Path) -> None:
    """Time the attributes of 400 nouns, from three modalities."""
    nouns = load_nouns(directory)
    target = nouns.pop("attributes")[:400]
    compare_speed("400 rated", list(nouns.values()), target, build_kernel_peer())


def compare_medium_speed(directory: Path) -> None:
    """Time the visual vectors of 2,500 concepts, extended to as many others."""
    definitions, visual = load_concepts(directory)
    frames, target = [definitions[: 2 * MEDIUM_RATED_COUNT]], visual[:MEDIUM_RATED_COUNT]
    compare_speed("2,500 rated", frames, target, build_kernel_peer())


def compare_large_speed(directory: Path) -> None:
    """Time the concepts' visual vectors, for a vocabulary that is extended with noisy copies."""
    definitions, visual = load_concepts(directory)
    rng = np.random.default_rng(0)
    vectors = rng.choice(definitions.to_numpy(), LARGE_PREDICTED_COUNT)
    vectors += 0.02 * rng.standard_normal(vectors.shape, np.float32)
    copies = pd.DataFrame(vectors, [f"copy{index}" for index in range(len(vectors))])
    frame = pd.concat([definitions[:LARGE_RATED_COUNT], copies])
    peer = make_pipeline(Nystroem(gamma=1, n_components=2_048, random_state=0), RidgeCV(PENALTIES))
    compare_speed("20,000 rated", [frame], visual[:LARGE_RATED_COUNT], peer)


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=DATA_DIRECTORY_HELP)
    speed_comparisons = {
        "small": compare_small_speed,
        "medium": compare_medium_speed,
        "large": compare_large_speed,
    }
    parser.add_argument("part", choices=["accuracy", *speed_comparisons])
    arguments = parser.parse_args()
    if arguments.part == "accuracy":
        compare_accuracy(arguments.data)
    else:
        print_row("Size", "Job", "Seconds", "Peak MB")
        speed_comparisons[arguments.part](arguments.data)


if __name__ == "__main__":
    main()
