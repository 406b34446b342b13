"""Compare the runs behind two versions, and describe what confounds a diff of them."""

from wordstrata.core.constants import INPUT_RUN
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.runs import RunRecord, get_run
from wordstrata.graphstore.versions import Version


def describe_confound(database: Database, before: Version, after: Version) -> str | None:
    """Describe a second difference between two versions that their diff also measures.

    Parameters
    ----------
    database
        The database that holds both runs.
    before, after
        The compared versions.

    Returns
    -------
    str or None
        The confound and a controlled comparison, or None if no confound is known.
    """
    run_before, run_after = (get_run(database, version.run) for version in (before, after))
    return (
        _describe_smoothing_confound(before, run_after)
        or _describe_smoothing_confound(after, run_before)
        or _describe_shuffle_confound(run_before, run_after)
        or _describe_shuffle_confound(run_after, run_before)
        or _describe_window_confound(run_before, run_after)
    )


def _describe_smoothing_confound(input_version: Version, trained_run: RunRecord) -> str | None:
    """Detect an input that is compared with a run on that input and other modalities."""
    if input_version.run != INPUT_RUN:
        return None
    inputs = trained_run.inputs
    other_modalities = [
        modality for modality, run_input in inputs.items() if run_input.ref != input_version.ref
    ]
    if len(other_modalities) in (0, len(inputs)):
        return None
    retained_modalities = [
        modality if modality == input_version.graph else f"{modality}={input_version.ref}"
        for modality in inputs
        if modality not in other_modalities
    ]
    return (
        f"This diff confounds the effect of {' and '.join(other_modalities)} with the smoothing "
        "that any training applies. For a controlled comparison, diff against a run trained with "
        f"--modalities {','.join(retained_modalities)}."
    )


def _describe_shuffle_confound(shuffled_run: RunRecord, other_run: RunRecord) -> str | None:
    """Detect a run with a shuffled modality that is compared with a run on the intact modality."""
    intact_modalities = {
        modality
        for modality, run_input in other_run.inputs.items()
        if run_input.shuffle_seed is None
    }
    shuffled_modalities = [
        modality
        for modality, run_input in shuffled_run.inputs.items()
        if run_input.shuffle_seed is not None and modality in intact_modalities
    ]
    if not shuffled_modalities:
        return None
    names = " and ".join(shuffled_modalities)
    return (
        f"This diff confounds the effect of {names} with the harm that the shuffled vectors do in "
        f"the run {shuffled_run.name!r}. For a controlled comparison, diff against a run trained "
        f"without {names} in --modalities."
    )


def _describe_window_confound(*runs: RunRecord) -> str | None:
    """Detect skip-gram runs on different corpora with different windows.

    The default window depends on the corpus size, and the window also changes the neighbours.
    """
    if len({run.corpus_hash for run in runs} - {None}) < 2:
        return None
    window_before, window_after = (run.settings["window"] for run in runs)
    if window_before == window_after:
        return None
    return (
        f"This diff confounds the change of corpus with a change of window, from {window_before} "
        f"to {window_after}. For a controlled comparison, train both runs with the same --window."
    )
