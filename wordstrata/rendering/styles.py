"""The colours, shapes and labels of communities and graphs, which HTML pages and plots share."""

from collections.abc import Iterable
from itertools import cycle
from typing import NamedTuple

from wordstrata.core.constants import JOINT_GRAPH
from wordstrata.core.vocabulary import strip_sense_tag

COLOURS = (
    "#332288", "#88CCEE", "#44AA99", "#117733", "#999933", "#DDCC77", "#CC6677", "#882255",
    "#AA4499",
)  # fmt: skip
"""Paul Tol's muted palette, which is safe for colour-blind readers."""

SHAPES = ("ellipse", "rectangle", "diamond")
"""The node shapes. With `COLOURS` they distinguish 27 communities."""


class GraphStyle(NamedTuple):
    """The hexadecimal `colour` and the matplotlib `marker` of one of a run's graphs."""

    colour: str
    marker: str


_GRAPH_STYLES = (
    GraphStyle("#332288", "o"),
    GraphStyle("#CC6677", "s"),
    GraphStyle("#117733", "^"),
    GraphStyle("#999933", "D"),
    GraphStyle("#AA4499", "v"),
)


def assign_graph_styles(graph_names: Iterable[str]) -> dict[str, GraphStyle]:
    """Return a style for each of `graph_names`, in order. The joint graph's is constant."""
    joint_style, *modality_styles = _GRAPH_STYLES
    available_styles = cycle(modality_styles)
    return {
        name: joint_style if name == JOINT_GRAPH else next(available_styles)
        for name in dict.fromkeys(graph_names)
    }


def get_community_colour(community: int) -> str:
    """Return the hexadecimal colour of the community with the id `community`."""
    return COLOURS[community % len(COLOURS)]


def get_community_shape(community: int) -> str:
    """Return the element of `SHAPES` for the community with the id `community`."""
    return SHAPES[community // len(COLOURS) % len(SHAPES)]


def shorten_label(label: str) -> str:
    """Remove the sense tag from each of the comma-separated words in `label`."""
    return ", ".join(map(strip_sense_tag, label.split(", ")))
