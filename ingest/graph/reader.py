"""The source format of graphs, which selects a parser by the source's type or suffix."""

import os
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

lazy import networkx as nx
lazy from scipy import sparse

from wordstrata.core.errors import InputError
from wordstrata.core.garbage_collection import pause_garbage_collection
from wordstrata.ingest.benchmarks.rows import (
    JSON_LINES_SUFFIXES,
    is_container,
    load_json,
    read_file_rows,
)
from wordstrata.ingest.formats.base import SourceFormat
from wordstrata.ingest.formats.matrix import read_row_words
from wordstrata.ingest.graph.builder import ParsedGraph, build_graph_result
from wordstrata.ingest.graph.matrices import (
    convert_node_link_data,
    is_networkx_graph,
    parse_adjacency_matrix,
    parse_networkx_graph,
)
from wordstrata.ingest.graph.objects import convert_to_edge_rows
from wordstrata.ingest.graph.table import parse_edge_table
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.options import ReadOptions
from wordstrata.ingest.result import ReadResult
from wordstrata.ingest.row_filter import RowFilter

_MAX_CELL_COUNT = 50_000_000
_NETWORKX_READER_BY_SUFFIX = {".graphml": "read_graphml", ".gexf": "read_gexf", ".gml": "read_gml"}
_VECTOR_SUFFIXES = (".npy", ".vec", ".bin")
_PARSING_ERRORS = (ParseError, BadZipFile, ValueError, LookupError, TypeError, NotImplementedError)


def _read_graph(source: Any, row_filter: RowFilter, options: ReadOptions) -> ReadResult:
    with options.progress("Reading", None), pause_garbage_collection():
        if isinstance(source, str | os.PathLike):
            graph = _parse_file(InputFile.from_path(source, options.encoding), options)
        else:
            graph = _parse_object(source, options, None)
        return build_graph_result(graph, row_filter, undirected=options.undirected)


def _parse_file(file: InputFile, options: ReadOptions) -> ParsedGraph:
    column_options = options.column_options
    if file.suffix == ".npz":
        matrix = _load_sparse_matrix(file)
        words = _read_matrix_words(str(file), options)
        return parse_adjacency_matrix(str(file), words, matrix, column_options.value_column)
    if file.suffix in _VECTOR_SUFFIXES:
        raise InputError(
            f"`graph` (--graph) does not apply to {file}, which is a file of vectors. Remove it, "
            "or pass a table of edges."
        )
    if file.suffix == ".mtx":  # As a table, its line of sizes would be an edge.
        raise InputError(
            f"{file} has the unsupported format .mtx. Save the matrix with "
            "`scipy.sparse.save_npz`, and list its words with `row_words` (--row-words)."
        )
    if file.suffix in _NETWORKX_READER_BY_SUFFIX:
        _reject_options(options, str(file), "row_words", "word_column", "feature_column", "sheet")
        return parse_networkx_graph(str(file), _load_network(file), column_options.value_column)
    _reject_options(options, f"a table of edges ({file})", "row_words")
    if file.suffix in (".json", *JSON_LINES_SUFFIXES):
        return _parse_object(load_json(file), options, str(file))
    rows = read_file_rows(file, column_options.sheet, _MAX_CELL_COUNT, extra_delimiters="")
    return parse_edge_table(rows, column_options, is_file=True)


def _parse_object(source: Any, options: ReadOptions, file_name: str | None) -> ParsedGraph:
    value_column, name = options.column_options.value_column, file_name or "`source`"
    source = convert_node_link_data(name, source)
    if is_networkx_graph(source):
        _reject_options(
            options, "a networkx graph", "row_words", "word_column", "feature_column", "sheet"
        )
        return parse_networkx_graph(file_name or "The graph", source, value_column)
    if isinstance(source, tuple | list) and len(source) == 2 and _is_matrix(source[1]):
        _reject_options(
            options, "(words, matrix)", "row_words", "word_column", "feature_column", "sheet"
        )
        if isinstance(source[0], str | set | frozenset) or not hasattr(source[0], "__iter__"):
            raise InputError(
                "In (words, matrix), `words` must be a list in the order of the rows, not a "
                f"{type(source[0]).__name__}."
            )
        return parse_adjacency_matrix("The matrix", source[0], source[1], value_column)
    if hasattr(source, "tocsr") or (options.row_words is not None and _is_matrix(source)):
        words = _read_matrix_words("The matrix", options)
        return parse_adjacency_matrix("The matrix", words, source, value_column)
    _reject_options(options, "a list of edges", "row_words", "sheet")
    return parse_edge_table(
        convert_to_edge_rows(source, name), options.column_options, is_file=False
    )


def _is_matrix(source: Any) -> bool:
    if isinstance(source, list) and len(source) > 1:
        return all(map(is_container, source))
    return len(getattr(source, "shape", ())) == 2


def _read_matrix_words(name: str, options: ReadOptions) -> list[str]:
    _reject_options(options, "a matrix", "feature_column")
    if options.row_words is None:
        raise InputError(
            f"{name} contains no words. List the word of each row with `row_words` (--row-words)."
        )
    return read_row_words(options)[0]


def _reject_options(options: ReadOptions, description: str, *names: str) -> None:
    for name in options.list_specified_options():
        if name in names:
            raise InputError(
                f"`{name}` (--{name.replace('_', '-')}) does not apply to {description}. Remove it."
            )


def _load_network(file: InputFile) -> Any:
    with file.open() as stream:
        try:
            return getattr(nx, _NETWORKX_READER_BY_SUFFIX[file.suffix])(stream)
        except (nx.NetworkXError, *_PARSING_ERRORS) as error:
            raise InputError(f"Cannot read {file} as a graph: {error}.") from None


def _load_sparse_matrix(file: InputFile) -> Any:
    with file.open_seekable() as stream:
        try:
            matrix: Any = sparse.load_npz(stream)
            if hasattr(matrix, "check_format"):  # SciPy's conversions have no bounds checks.
                matrix.check_format(full_check=True)
        except (EOFError, *_PARSING_ERRORS):
            raise InputError(
                f"With `graph` (--graph), {file} must be a matrix that `scipy.sparse.save_npz` "
                "wrote, but it is damaged or has other content."
            ) from None
    return matrix


GRAPH_FORMAT = SourceFormat[Any](
    description="a graph (--graph)",
    read_source=_read_graph,
    detect_source=lambda source, _row_filter, options: options.graph or is_networkx_graph(source),
    accepted_options=(
        "undirected",
        "row_words",
        "word_column",
        "feature_column",
        "value_column",
        "sheet",
    ),
)
