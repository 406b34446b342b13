"""The figure class of every plot, and its PDF, PNG and SVG files."""

import io
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, override

from matplotlib import rc_context
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from wordstrata.core.errors import InputError
from wordstrata.core.filesystem import FileKind, validate_output_path, write_atomically
from wordstrata.core.text import escape_control_characters

_FILE_KIND_BY_SUFFIX = {
    # A paper that includes a plot also has the name "Matplotlib", but not this header comment.
    ".pdf": FileKind.from_signature("a PDF plot", rb"%PDF-1\.\d\n%\xac\xdc \xab\xba\n"),
    ".png": FileKind.from_signature("a PNG plot", rb"\x89PNG.*Software\0Matplotlib"),
    ".svg": FileKind.from_signature("an SVG plot", rb"<\?xml.*<svg.*<dc:title>Matplotlib"),
}
_TRUETYPE = 42
_DOTS_PER_INCH = 150


class PlotFigure(Figure):
    """A matplotlib figure that a notebook displays without pyplot, and that is saved atomically.

    Parameters
    ----------
    width, height
        The size in inches.

    Attributes
    ----------
    notes : list of str
        The caveats that are printed in the figure.
    """

    def __init__(self, width: float, height: float) -> None:
        super().__init__((width, height), layout="constrained")
        self.notes: list[str] = []

    @override
    def savefig(self, *args: Any, **kwargs: Any) -> None:
        """Save as `Figure.savefig` does, with TrueType fonts, since publishers reject Type 3."""
        with rc_context(
            {"pdf.fonttype": _TRUETYPE, "ps.fonttype": _TRUETYPE, "pdf.use14corefonts": False}
        ):
            super().savefig(*args, **kwargs)

    @override
    def draw(self, renderer: RendererBase) -> None:
        """Draw as `Figure.draw` does, except in the layout pass of `savefig`."""
        # That pass discards its output. The second pass has no layout engine.
        engine = self.get_layout_engine()
        if self.canvas.is_saving() and isinstance(engine, ConstrainedLayoutEngine):
            engine.execute(self)
        else:
            super().draw(renderer)

    def to_bytes(self, image_format: str) -> bytes:
        """Return the content of an image file whose `image_format` is "pdf", "png" or "svg"."""
        stream = io.BytesIO()
        # Without a date or random ids, the same plot always has the same bytes.
        metadata = {"CreationDate" if image_format == "pdf" else "Date": None}
        # SVG text is not converted to paths, as the viewer's fonts cover more scripts.
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": "wordstrata"}):
            self.savefig(stream, format=image_format, dpi=_DOTS_PER_INCH, metadata=metadata)
        return stream.getvalue()

    def save_image(
        self, path: str | PathLike[str], *, force: bool = False, inputs: Iterable[object] = ()
    ) -> None:
        """Write the figure to a file.

        Parameters
        ----------
        path
            A `.pdf`, `.png` or `.svg` file.
        force
            Whether to overwrite a file that is not a plot, or that is one of `inputs`.
        inputs
            The paths that were read to make the figure.

        Raises
        ------
        InputError
            If `path` has another suffix, or must not be overwritten.
        """
        output_path = validate_image_path(path, force=force, inputs=inputs)
        with write_atomically(output_path) as stream:
            stream.write(self.to_bytes(output_path.suffix.lower().removeprefix(".")))

    def _repr_png_(self) -> bytes:
        return self.to_bytes("png")


def validate_image_path(
    path: str | PathLike[str], *, force: bool, inputs: Iterable[object] = ()
) -> Path:
    """Return the expanded `path`, or raise the InputError that `PlotFigure.save_image` would."""
    suffix = Path(path).suffix.lower()
    if suffix not in _FILE_KIND_BY_SUFFIX:
        raise InputError(f"`path` (FILE) must end in .pdf, .png or .svg, not {str(path)!r}.")
    return validate_output_path(path, _FILE_KIND_BY_SUFFIX[suffix], force=force, inputs=inputs)


def escape_label(text: str) -> str:
    """Escape control characters, and the dollar signs that matplotlib parses as mathtext."""
    return escape_control_characters(text).replace("$", r"\$")
