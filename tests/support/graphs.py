"""Read graphs, and index their given edges by word."""

from support.reading import read_source


def read_graph(source, **options):
    """Return the modality of the graph `source`. `options` are those of `read_source`."""
    return read_source(source, graph=True, **options).modality


def index_weights(modality):
    """Return the weight of each given edge of `modality` by its two words, in order of rank."""
    words, edges = modality.words, modality.given_edges
    return {
        (words[source], words[target]): weight
        for source, target, weight in zip(edges.sources, edges.targets, edges.weights, strict=True)
    }


def read_weights(source, **options):
    """Return `index_weights` of the graph `source`."""
    return index_weights(read_graph(source, **options))
