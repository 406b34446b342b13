"""The files that a figure writes."""

import io

import pytest
from matplotlib.figure import Figure

from wordstrata import InputError
from wordstrata.rendering.figure import PlotFigure


def make_figure():
    figure = PlotFigure(2, 2)
    figure.subplots().plot([0, 1], "o-")
    return figure


@pytest.mark.parametrize("image_format", ["pdf", "png", "svg"])
def test_save_image_at_another_time_replaces_file_with_same_bytes(
    image_format, tmp_path, monkeypatch
):
    path, contents = tmp_path / f"plot.{image_format}", []
    for timestamp in ("1000000000", "1700000000"):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", timestamp)
        make_figure().save_image(path)
        contents.append(path.read_bytes())
    assert contents[0] == contents[1]


@pytest.mark.parametrize("bbox_inches", [None, "tight"])
def test_savefig_writes_same_image_as_plain_figure(bbox_inches):
    contents = []
    for figure in (PlotFigure(2, 1), Figure((2, 1), layout="constrained")):
        axes = figure.add_subplot(title="Title", xticks=[], yticks=[0], aspect=1)
        axes.plot([0, 1])
        figure.savefig(stream := io.BytesIO(), format="png", bbox_inches=bbox_inches)
        contents.append(stream.getvalue())
    assert contents[0] == contents[1]


def test_savefig_as_pdf_embeds_truetype_fonts():
    make_figure().savefig(stream := io.BytesIO(), format="pdf")
    assert b"/FontFile2" in stream.getvalue()
    assert b"/Type3" not in stream.getvalue()


def test_save_image_over_paper_that_includes_plot_requires_force(write_file):
    paper = b"%PDF-1.5\n%\xd0\xd4\xc5\xd8\n<< /Creator (Matplotlib v3.11) >>"
    path = write_file("paper.pdf", paper)
    with pytest.raises(InputError, match="is not a PDF plot"):
        make_figure().save_image(path)
    assert path.read_bytes() == paper
    make_figure().save_image(path, force=True)
    assert path.read_bytes() != paper


def test_save_image_with_unsupported_suffix_raises(tmp_path):
    with pytest.raises(InputError, match=r"\.pdf, \.png or \.svg, not .*plot\.txt"):
        PlotFigure(1, 1).save_image(tmp_path / "plot.txt")
