"""Read the arrays that placing a new word needs, and keep them for the next query."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from wordstrata.core.arrays import Int64Array
from wordstrata.core.records import AlignedModality, Modality
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.runs import RunRecord
from wordstrata.graphstore.verification import VerifyingReader, list_problems, log_problems
from wordstrata.graphstore.versions import Version
from wordstrata.services.training.fusion_plan import read_recorded_inputs

_MAX_CACHED_BYTES = 512 * 10**6


@dataclass(frozen=True, eq=False)
class PlacementContent:
    """A trained version and the inputs of its run.

    Attributes
    ----------
    graph, communities
        The version's words and vectors, and the community id of each word.
    modalities
        The inputs, with one row for each word of `graph`.
    """

    graph: Modality
    communities: Int64Array
    modalities: dict[str, AlignedModality]


type _CacheKey = tuple[frozenset[str], int, str]
_last_content: WeakKeyDictionary[Database, tuple[_CacheKey, PlacementContent]] = WeakKeyDictionary()


def read_placement_content(
    database: Database, version: Version, run: RunRecord, device: str
) -> PlacementContent:
    """Read a version and its run's inputs, or reuse the last result if no commit has followed it.

    Parameters
    ----------
    database
        The workspace's database, from which the caller has just read `version`.
    version, run
        A trained version or an edit of one, and its run.
    device
        The device on which to search for an input's neighbours, if its stored edges do not apply.

    Returns
    -------
    PlacementContent
        Arrays that must not be modified.

    Raises
    ------
    NotFoundError
        If an input of `run` was deleted.
    """
    key = database.get_bookmarks(), version.id, device
    if (entry := _last_content.get(database)) and entry[0] == key:
        return entry[1]
    _last_content.pop(database, None)
    inputs, reader = read_recorded_inputs(database, run), VerifyingReader.open(database, version)
    modalities, graph = (
        inputs.load_modalities(device),
        Modality(reader.words, reader.read_vectors()),
    )
    log_problems(list_problems([*inputs.readers.values(), reader]))
    content = PlacementContent(graph, reader.communities, modalities)
    byte_count = graph.vectors.nbytes + sum(item.vectors.nbytes for item in modalities.values())
    if byte_count <= _MAX_CACHED_BYTES:
        _last_content[database] = key, content
    return content
