"""The selection of a similarity matrix's rows, and the validation of plots."""

import numpy as np
import pytest

from wordstrata import InputError
from wordstrata.rendering.plots import (
    plot_similarity_matrix,
    plot_training_curves,
    select_matrix_rows,
)


def test_select_matrix_rows_with_many_words_subsamples_each_nonempty_group():
    groups = [("large", range(2_500)), ("empty", []), ("small", [2_500, 2_501, 2_502])]
    selection = select_matrix_rows(groups, "base")
    assert (selection.group_names, selection.group_sizes) == (["large", "small"], [1_250, 2])
    assert selection.row_indices.tolist() == list(range(0, 2_503, 2))


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([("birds", [0])], "base has 1 of the words"),
        ([(str(index), [index]) for index in range(61)], "60 groups, not 61"),
    ],
)
def test_select_matrix_rows_with_unsupported_size_raises(groups, message):
    with pytest.raises(InputError, match=message):
        select_matrix_rows(groups, "base")


def test_plot_training_curves_without_loss_or_scores_raises():
    with pytest.raises(InputError, match="no loss"):
        plot_training_curves([{"graph": "text", "loss": None, "visual_loss": None}], [])


def test_plot_similarity_matrix_as_pdf_is_small_and_has_whole_labels():
    selection = select_matrix_rows([("squirrel, raccoon, groundhog", range(1_000))], "base")
    vectors = np.random.default_rng(0).standard_normal((1_000, 8), np.float32)
    figure = plot_similarity_matrix(selection, vectors)
    assert len(figure.to_bytes("pdf")) < 1_500_000
    assert figure.get_tightbbox().x0 >= 0
