"""Names, enumerations and constants that several layers share. The string values are stored."""

from enum import StrEnum

INPUT_RUN = "input"
"""The run that holds the ingested modalities."""

JOINT_GRAPH = "joint"
"""The graph that combines all of a run's modalities."""

INGEST_METHOD = "ingest"
"""The method of the run `input`."""

EDIT_METHOD = "edit"
"""The method of a run that holds a line of edited versions."""

EXTERNAL_METHODS = ("sklearn", "custom")
"""The methods that a Python object implements: a scikit-learn transformer, or a user's class."""

EDGE_TEMPERATURE = 0.1
"""The temperature of the softmax that converts a word's neighbour cosines to edge weights."""

MAX_WORDS_WITH_EDGES = 50_000
"""An ingested modality with more words has no edges to its nearest neighbours."""

DEFAULT_RESAMPLE_COUNT = 1_000
"""The default number of subsamples or permutations behind an interval or a p-value."""

RARE_TOKEN = -1
"""The corpus token id of a word whose count is below `min_count`."""

LINE_END_TOKEN = -2
"""The corpus token id of a line ending."""


class _StoredEnum(StrEnum):
    """An enumeration whose members look like plain strings in messages and results."""

    __repr__ = str.__repr__


class EditKind(_StoredEnum):
    """The constraint that an edit places on a pair of words."""

    LINK = "link"
    CUT = "cut"


class RunStatus(_StoredEnum):
    """The state of a run. An interrupted run is `RUNNING` until it is resumed."""

    RUNNING = "running"
    COMPLETE = "complete"


class KeepPolicy(_StoredEnum):
    """Whether a run stores every iteration, or only the last version of each graph."""

    ALL = "all"
    FINAL = "final"


class StartKind(_StoredEnum):
    """The stage at which a run starts.

    `INPUTS` starts from the ingested vectors. `MODALITIES` and `JOINT` continue that layer of
    another run. `NEW_WORDS` adds words to another run, whose vectors stay fixed. `UPDATE`
    also follows changed and removed words. `EDIT` marks a run that holds edited versions.
    """

    INPUTS = "inputs"
    MODALITIES = "modalities"
    JOINT = "joint"
    NEW_WORDS = "new words"
    UPDATE = "update"
    EDIT = "edit"
