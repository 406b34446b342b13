"""The plots of a stored run, from the command line and from `Workspace`."""

import io
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread

from support.samples import compute_cosines
from wordstrata import InputError

pytestmark = pytest.mark.usefixtures("trained_workspace")


@pytest.fixture
def categories_path(write_file):
    """Categories whose names are mathtext and markup, and one whose only word is not stored."""
    return write_file("categories.csv", "w01,$a_1$\nw02,$a_1$\nw40,<b>\nw41,<b>\nunknown,c\n")


def read_svg_tokens(path):
    return set(" ".join(ElementTree.parse(path).getroot().itertext()).split())


def test_plot_matrix_shows_stored_cosines(trained_workspace, categories_path):
    figure = trained_workspace.plot_matrix("base", categories=categories_path)
    cosines = compute_cosines(trained_workspace.vectors("base").loc[["w01", "w02", "w40", "w41"]])
    np.fill_diagonal(cosines, 1)
    np.testing.assert_allclose(figure.axes[0].images[0].get_array(), cosines, atol=1e-5)


def test_plot_matrix_without_categories_shows_every_word_by_community(trained_workspace):
    axes = trained_workspace.plot_matrix("base").axes[0]
    assert axes.images[0].get_array().shape == (len(trained_workspace.vectors("base")),) * 2
    label_count = len(axes.get_yticks()) + len(axes.get_xticks())
    assert label_count == len(trained_workspace.communities("base"))


def test_plot_matrix_command_writes_category_names_literally(run_cli, categories_path):
    result = run_cli("plot", "matrix", "base", "matrix.svg", "--categories", categories_path)
    assert result.exit_code == 0
    assert {"$a_1$", "<b>"} <= read_svg_tokens("matrix.svg")


def test_plot_neighbours_command_labels_every_neighbour(trained_workspace, run_cli):
    assert run_cli("plot", "neighbours", "w01", "neighbours.svg", "--at", "base").exit_code == 0
    neighbours = set(trained_workspace.neighbours("w01", "base")["word"])
    assert neighbours <= read_svg_tokens("neighbours.svg")


def test_plot_run_shows_stored_losses(trained_workspace):
    lines = trained_workspace.plot_run("base").axes[0].lines
    losses_by_graph = {line.get_label().strip(): list(line.get_ydata()) for line in lines}
    expected = trained_workspace.log("base").query("graph == 'text'")["loss"].tolist()
    assert losses_by_graph["text"] == expected


def test_plot_run_command_writes_same_pixels_as_notebook_shows(trained_workspace, run_cli):
    assert run_cli("plot", "run", "base", "run.PNG", "--json").json == {"path": "run.PNG"}
    pixels = imread("run.PNG", "png")
    assert pixels.min() < pixels.max()
    notebook_image = trained_workspace.plot_run("base")._repr_png_()
    np.testing.assert_array_equal(pixels, imread(io.BytesIO(notebook_image), "png"))


def test_plot_run_command_with_unsupported_suffix_fails(run_cli):
    assert ".png or .svg" in run_cli("plot", "run", "base", "run.txt").exit_code


def test_plot_run_without_loss_raises(trained_workspace):
    with pytest.raises(InputError, match="no loss"):
        trained_workspace.plot_run("input")
