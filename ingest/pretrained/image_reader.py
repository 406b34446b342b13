"""Compute a visual modality from a directory of images."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wordstrata.core.arrays import Float32Array, Float64Array, normalize_rows
from wordstrata.core.errors import InputError
from wordstrata.core.progress import Progress
from wordstrata.core.text import format_truncated_list
from wordstrata.ingest.modality_builder import build_read_result
from wordstrata.ingest.pretrained.extras import import_optional
from wordstrata.ingest.pretrained.feature_cache import FeatureCache, open_feature_cache
from wordstrata.ingest.pretrained.image_directory import (
    ImageIndex,
    format_relative_path,
    index_image_directory,
)
from wordstrata.ingest.pretrained.models import DEFAULT_IMAGE_MODEL, is_published_checkpoint
from wordstrata.ingest.result import ReadResult
from wordstrata.ingest.row_filter import RowFilter
lazy from wordstrata.ingest.pretrained.image_decoder import ImageDecodeError, create_thumbnail
lazy from wordstrata.ingest.pretrained.image_encoder import ImageEncoder


def read_image_modality(
    directory: Path,
    row_filter: RowFilter,
    *,
    encoder: str | None,
    revision: str | None,
    get_device: Callable[[], str],
    progress: Progress,
) -> ReadResult:
    """Compute each word's vector as the mean of its images' features.

    Parameters
    ----------
    directory
        Contains one subdirectory of images for each word.
    row_filter
        Selects and renames the words.
    encoder
        The name or directory of a timm model, or None for `DEFAULT_IMAGE_MODEL`.
    revision
        The branch, tag or commit of a hub model.
    get_device
        Returns the torch device type. It loads torch, so it is called only for a valid directory.
    progress
        Receives the search, loading and encoding stages.

    Returns
    -------
    ReadResult
        Its details have each word's number of images, and the path and thumbnail of the image
        nearest to the mean.

    Raises
    ------
    InputError
        If the directory has no usable image of a selected word, or the model or the feature cache
        cannot be loaded.
    """
    with progress("Finding images", None):
        index = index_image_directory(directory, row_filter)
    model_name = encoder or DEFAULT_IMAGE_MODEL
    with progress(f"Loading {model_name}", None):
        import_optional("timm")  # Reports a missing extra before the lazy import of Pillow fails.
        image_encoder = ImageEncoder.from_pretrained(model_name, revision, get_device())
    with open_feature_cache(image_encoder.cache_key) as cache:
        encoded_count, reason_by_hash = _encode_uncached_images(
            index, image_encoder, cache, progress
        )
        index = _drop_unusable_images(index, reason_by_hash)
        means, details = _average_features(index, cache)
    image_counts = list(map(len, index.files_by_word.values()))
    report = replace(
        index.report,
        averaged=sum(count > 1 for count in image_counts),
        model=model_name,
        fingerprint=image_encoder.fingerprint,
        revision=revision,
        pictures={"used": sum(image_counts), "encoded": encoded_count},
    )
    return replace(
        build_read_result(str(directory), list(index.files_by_word), means, report),
        details=details,
        is_model_pinned=revision is None and is_published_checkpoint(model_name),
        directory_hash=index.compute_hash(),
    )


def _encode_uncached_images(
    index: ImageIndex, encoder: ImageEncoder, cache: FeatureCache, progress: Progress
) -> tuple[int, dict[bytes, str]]:
    """Fill `cache`. Return the number of new entries, and each decoding error by content hash."""
    hash_by_path = {
        path: content_hash
        for files in index.files_by_word.values()
        for path, content_hash in files.items()
    }
    uncached_path_by_hash = {
        content_hash: path
        for path, content_hash in hash_by_path.items()
        if content_hash not in cache
    }
    reason_by_hash: dict[bytes, str] = {}
    if paths := list(uncached_path_by_hash.values()):
        with progress("Encoding", len(paths), "images") as advance:
            for features_by_path, error_by_path in encoder.encode_batches(paths):
                cache.add_features(
                    {hash_by_path[path]: features for path, features in features_by_path.items()}
                )
                for path, error in error_by_path.items():
                    reason_by_hash[hash_by_path[path]] = str(error)
                advance(len(features_by_path) + len(error_by_path))
    return len(paths) - len(reason_by_hash), reason_by_hash


def _drop_unusable_images(index: ImageIndex, reason_by_hash: dict[bytes, str]) -> ImageIndex:
    """Report the undecodable images and then the words without an image, and sort the others."""
    skipped = list(index.report.skipped)
    usable_files: dict[str, dict[Path, bytes]] = {word: {} for word in sorted(index.files_by_word)}
    for word, files in index.files_by_word.items():
        for path, content_hash in files.items():
            if reason := reason_by_hash.get(content_hash):
                skipped.append({"item": format_relative_path(path, index.root), "reason": reason})
            else:
                usable_files[word][path] = content_hash
    skipped += [
        {"item": word, "reason": "the word has no usable image"}
        for word, files in usable_files.items()
        if not files
    ]
    if not any(usable_files.values()):
        reasons = ["{item}: {reason}".format(**entry) for entry in skipped]
        raise InputError(
            f"{index.root} has no usable image of a selected word. "
            f"{format_truncated_list(reasons, 3)}"
        )
    files_by_word = {word: files for word, files in usable_files.items() if files}
    return ImageIndex(index.root, files_by_word, replace(index.report, skipped=skipped))


def _average_features(
    index: ImageIndex, cache: FeatureCache
) -> tuple[Float64Array, dict[str, dict[str, Any]]]:
    """Return the mean features, with one row for each word, and the details of each word."""
    means, details = [], {}
    for word, hash_by_path in index.files_by_word.items():
        # Summing in content order makes the rounding independent of the file names.
        paths = sorted(hash_by_path, key=hash_by_path.__getitem__)
        features = np.stack([cache[hash_by_path[path]] for path in paths])
        means.append(mean := features.mean(0, np.float64))
        details[word] = _describe_images(index.root, paths, features, mean)
    return np.stack(means), details


def _describe_images(
    root: Path, paths: list[Path], features: Float32Array, mean: Float64Array
) -> dict[str, Any]:
    nearest_path = paths[int((normalize_rows(features) @ mean).argmax())]
    details: dict[str, Any] = {
        "pictures": len(paths),
        "picture": format_relative_path(nearest_path, root),
    }
    with suppress(ImageDecodeError):  # The file was changed or deleted after it was hashed.
        details["thumbnail"] = create_thumbnail(nearest_path)
    return details
