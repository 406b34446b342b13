"""The words of a map that the arguments `community`, `category` and `lasso` select."""

from dataclasses import dataclass, field

import numpy as np
lazy from matplotlib.path import Path

from wordstrata.core.arrays import BoolArray, Float64Array, find_row_indices
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.explorer.errors import InvalidArgumentError
from wordstrata.explorer.map_keys import MapKey
from wordstrata.explorer.map_layout import compute_positions, read_map_graph
from wordstrata.explorer.request_context import RequestContext
from wordstrata.graphstore.versions import Version
from wordstrata.rendering.styles import shorten_label

SELECTION_ARGUMENTS = ("community", "category", "lasso", "lasso_at", "lasso_anchor")

_MAX_VERTEX_COUNT = 200


@dataclass
class Selection:
    """The intersection of a request's filters.

    Attributes
    ----------
    mask
        Whether each word is selected. Without a filter, all are.
    scope_mask
        The same without the filter `category`. The key counts these words.
    titles
        The description of each filter that was applied.
    warnings
        The reason why each other filter does not apply to the version.
    """

    mask: BoolArray
    scope_mask: BoolArray
    titles: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def select_words(
    context: RequestContext, version: Version, anchor: Version, community_key: MapKey, key: MapKey
) -> Selection:
    """Apply a request's filters.

    A lasso selects the words that it enclosed in the version `lasso_at`, on the layout of
    `lasso_anchor`, wherever those words are in `version`.

    Parameters
    ----------
    context
        The request's context.
    version, anchor
        The mapped version and its anchor, which are the defaults of `lasso_at` and `lasso_anchor`.
    community_key, key
        The keys whose entries `community` and `category` name.

    Returns
    -------
    Selection
        The selection.

    Raises
    ------
    InvalidArgumentError
        If `lasso` is malformed.
    """
    selection = Selection(*np.ones((2, version.word_count), bool))
    for argument_name, argument_key in (("community", community_key), ("category", key)):
        if (entry_id := context.arguments.get(argument_name)) is None:
            continue
        if entry := next((entry for entry in argument_key.entries if entry.id == entry_id), None):
            is_community = argument_name == "community"
            mask = selection.scope_mask if is_community else selection.mask
            mask &= np.bincount(entry.rows, minlength=version.word_count) > 0
            selection.titles.append(
                f"Community {entry.id}: {shorten_label(entry.label)}"
                if is_community
                else f"{key.name}: {entry.label}"
            )
        else:
            selection.warnings.append(
                f"No word of {version.ref} is in the selected {argument_name}, {entry_id!r}."
            )
    if "lasso" in context.arguments:
        vertices = parse_lasso(context.arguments["lasso"])
        try:
            lasso_version = context.resolve_version("lasso_at", version.ref)
            lasso_anchor = context.resolve_version("lasso_anchor", anchor.ref)
            is_inside = _test_lasso(context, vertices, lasso_version, lasso_anchor, version)
        except (InputError, NotFoundError) as error:
            selection.warnings.append(f"The lasso cannot be restored. {error}")
        else:
            selection.scope_mask &= is_inside
            suffix = "" if lasso_version == version else f", drawn on {lasso_version.ref}"
            selection.titles.append(f"Lasso{suffix}")
    selection.mask &= selection.scope_mask
    return selection


def parse_lasso(text: str) -> Float64Array:
    """Parse the argument `lasso`.

    Parameters
    ----------
    text
        The x and y coordinates of each vertex of a polygon, all separated by underscores.

    Returns
    -------
    Float64Array
        Shape (vertex_count, 2).

    Raises
    ------
    InvalidArgumentError
        If `text` is not such a polygon.
    """
    try:
        vertices = np.array(text.split("_"), np.float64).reshape(-1, 2)
    except ValueError:
        vertices = np.empty((0, 2))
    if not (3 <= len(vertices) <= _MAX_VERTEX_COUNT and np.isfinite(vertices).all()):
        raise InvalidArgumentError(
            f"lasso must be the coordinates of 3 to {_MAX_VERTEX_COUNT} vertices, such as "
            f"0_0_0.2_0_0_0.2, not {text!r:.100}.",
            "lasso",
        )
    return vertices


def _test_lasso(
    context: RequestContext,
    vertices: Float64Array,
    lasso_version: Version,
    lasso_anchor: Version,
    version: Version,
) -> BoolArray:
    """Return whether each word of `version` is inside `vertices` in `lasso_version`."""
    positions = compute_positions(context.database, lasso_version, lasso_anchor)
    lasso_words, words = (
        read_map_graph(context.database, side).reader.words for side in (lasso_version, version)
    )
    rows = find_row_indices(lasso_words, words)
    is_inside: BoolArray = Path(vertices).contains_points(positions.T)[rows] & (rows >= 0)
    return is_inside
