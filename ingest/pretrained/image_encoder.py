"""Compute the features of images with a timm model."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray

from wordstrata.core.arrays import Float32Array
from wordstrata.ingest.pretrained.extras import import_optional
from wordstrata.ingest.pretrained.fingerprints import compute_fingerprint
from wordstrata.ingest.pretrained.image_decoder import ImageDecodeError, decode_image
from wordstrata.ingest.pretrained.models import load_image_model
from wordstrata.ingest.pretrained.precision import use_float32

# Part of the cache key. Increment it whenever decoding or preprocessing changes.
_PREPROCESSING_VERSION = 2
_PREPROCESSING_KEYS = ("input_size", "interpolation", "mean", "std", "crop_pct", "crop_mode")
_CPU_BATCH_SIZE, _GPU_BATCH_SIZE = 16, 128
_MAX_DECODER_THREADS = 16


@dataclass(frozen=True, eq=False, kw_only=True)
class ImageEncoder:
    """Computes the pooled features that precede a model's classifier. Use `from_pretrained`.

    Attributes
    ----------
    name, revision, device
        The arguments of `from_pretrained`.
    fingerprint
        The SHA-256 of the weights, the preprocessing and the pooling.
    cache_key
        Also covers the architecture and the device. It can be stricter than `fingerprint`, since a
        cache miss costs only time.
    """

    name: str
    revision: str | None
    device: str
    fingerprint: str
    cache_key: str
    _model: torch.nn.Module = field(repr=False)
    _transform: Callable[[Any], Any] = field(repr=False)
    _decode_size: int
    _pixel_mean: torch.Tensor
    _pixel_std: torch.Tensor

    @classmethod
    def from_pretrained(cls, name: str, revision: str | None, device: str) -> Self:
        """Load a timm model without its classifier.

        Parameters
        ----------
        name, revision
            See `load_image_model`.
        device
            The torch device type on which to compute.

        Returns
        -------
        ImageEncoder
            It uses the model's own cropping and normalisation.

        Raises
        ------
        InputError
            If timm is not installed, or the model cannot be loaded.
        """
        model = load_image_model(name, revision, num_classes=0)
        timm_data = import_optional("timm.data")
        config = timm_data.resolve_model_data_config(model)
        fingerprint = compute_fingerprint(
            model.state_dict().values(),
            {key: config[key] for key in _PREPROCESSING_KEYS} | {"pooling": _get_pooling(model)},
        )
        pixel_mean, pixel_std = (
            255 * torch.tensor(config[key], dtype=torch.float32, device=device)[:, None, None]
            for key in ("mean", "std")
        )
        return cls(
            name=name,
            revision=revision,
            device=device,
            fingerprint=fingerprint,
            cache_key=compute_fingerprint(
                [], [_PREPROCESSING_VERSION, fingerprint, str(model), device]
            ),
            _model=model.to(device, memory_format=torch.channels_last),
            _transform=timm_data.create_transform(**config, use_prefetcher=True),
            _decode_size=2 * max(config["input_size"]),
            _pixel_mean=pixel_mean,
            _pixel_std=pixel_std,
        )

    def encode_batches(
        self, paths: Sequence[Path]
    ) -> Iterator[tuple[dict[Path, Float32Array], dict[Path, ImageDecodeError]]]:
        """Encode images in batches, decoding the next batch while the model runs.

        Parameters
        ----------
        paths
            Distinct image files.

        Yields
        ------
        features_by_path : dict
            The feature vector of each image of the batch that could be decoded.
        error_by_path : dict
            The error of each other image of the batch.
        """
        batch_size = _CPU_BATCH_SIZE if self.device == "cpu" else _GPU_BATCH_SIZE
        thread_count = min(_MAX_DECODER_THREADS, os.process_cpu_count() or 1)
        with ThreadPoolExecutor(thread_count) as executor, warnings.catch_warnings():
            # Pillow warns about large images and malformed metadata.
            warnings.filterwarnings("ignore", module="PIL")
            results = executor.map(self._preprocess_image, paths, buffersize=batch_size)
            for batch in batched(zip(paths, results, strict=True), batch_size, strict=False):
                pixels_by_path, error_by_path = {}, {}
                for path, result in batch:
                    if isinstance(result, ImageDecodeError):
                        error_by_path[path] = result
                    else:
                        pixels_by_path[path] = result
                yield self._compute_features(pixels_by_path), error_by_path

    def _preprocess_image(self, path: Path) -> NDArray[np.uint8] | ImageDecodeError:
        """Return the cropped pixels, of shape (channels, height, width), or the decoding error."""
        try:
            return np.asarray(self._transform(decode_image(path, self._decode_size)))
        except ImageDecodeError as error:
            return error

    @torch.inference_mode()
    def _compute_features(
        self, pixels_by_path: dict[Path, NDArray[np.uint8]]
    ) -> dict[Path, Float32Array]:
        if not pixels_by_path:
            return {}
        batch = torch.from_numpy(np.stack(list(pixels_by_path.values()))).to(self.device)
        batch = batch.to(torch.float32, memory_format=torch.channels_last)
        with use_float32(self.device):
            features = self._model(batch.sub_(self._pixel_mean).div_(self._pixel_std))
        return dict(zip(pixels_by_path, features.flatten(1).float().cpu().numpy(), strict=True))


def _get_pooling(model: Any) -> str | None:
    """Return a transformer's pooling type, or that of a convolutional network's last pooling."""
    if isinstance(pooling := getattr(model, "global_pool", None), str):
        return pooling
    layers = [layer for layer in model.modules() if hasattr(layer, "pool_type")]
    return str(layers[-1].pool_type) if layers else None
