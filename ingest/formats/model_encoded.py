"""The formats whose vectors a pretrained model computes: image directories and word lists."""

import os
from pathlib import Path

from wordstrata.ingest.formats.base import SourceFormat
from wordstrata.ingest.io.input_file import FilePath
from wordstrata.ingest.options import ReadOptions
from wordstrata.ingest.result import ReadResult
from wordstrata.ingest.row_filter import RowFilter
from wordstrata.ingest.tabular.column_options import COLUMN_OPTION_NAMES
lazy from wordstrata.ingest.pretrained.image_reader import read_image_modality
lazy from wordstrata.ingest.pretrained.term_encoder import read_term_modality


def _is_directory(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).expanduser().is_dir()


def _read_images(directory: FilePath, row_filter: RowFilter, options: ReadOptions) -> ReadResult:
    return read_image_modality(
        Path(directory).expanduser(),
        row_filter,
        encoder=options.encoder,
        revision=options.revision,
        get_device=options.resolve_device,
        progress=options.progress,
    )


def _read_terms(source: object, row_filter: RowFilter, options: ReadOptions) -> ReadResult:
    return read_term_modality(
        source,
        row_filter,
        columns=options.column_options,
        encoding=options.encoding,
        encoder=options.encoder,
        prompt=options.prompt,
        revision=options.revision,
        prototypes=options.prototypes,
        glosses=options.glosses,
        get_device=options.resolve_device,
        progress=options.progress,
    )


IMAGE_DIRECTORY_FORMAT = SourceFormat[FilePath](
    description="a directory of images",
    read_source=_read_images,
    detect_source=lambda source, _row_filter, _options: _is_directory(source),
    accepted_options=("encoder", "revision"),
)
PROTOTYPE_FORMAT = SourceFormat[object](
    description="a word list with `prototypes` (--prototypes)",
    read_source=_read_terms,
    detect_source=lambda _source, _row_filter, options: options.prototypes,
    accepted_options=(*COLUMN_OPTION_NAMES, "prototypes"),
)
TERM_FORMAT = SourceFormat[object](
    description="a word list for a text encoder",
    read_source=_read_terms,
    detect_source=lambda _source, _row_filter, options: bool(options.encoder or options.glosses),
    accepted_options=(*COLUMN_OPTION_NAMES, "glosses", "encoder", "prompt", "revision"),
)
