"""Encode texts with a sentence-transformers model."""

from collections.abc import Sequence
from itertools import batched
from typing import Any, Self

import numpy as np

from wordstrata.core.arrays import Float32Array
from wordstrata.core.progress import Progress, ignore_progress
from wordstrata.ingest.pretrained.fingerprints import compute_fingerprint
from wordstrata.ingest.pretrained.models import load_text_model
from wordstrata.ingest.pretrained.precision import use_float32
from wordstrata.ingest.pretrained.prompts import get_default_prompt

TEXTS_PER_CALL = 2_048
"""The number of texts in each call of the model, after which progress is reported."""

_BATCH_SIZE = 128
_TOKENIZER_PROBE = "The Owl's 12 cafés, 漢字 & ice_cream!"


class TextEncoder:
    """A sentence-transformers model that computes in float32.

    Parameters
    ----------
    model
        The loaded `SentenceTransformer`.
    device
        The torch device type of `model`.
    default_prompt
        The prefix to use if the user gives none.
    """

    def __init__(self, model: Any, device: str, default_prompt: str) -> None:
        self._model = model
        self._device = device
        self.default_prompt = default_prompt

    @classmethod
    def from_pretrained(cls, name: str, revision: str | None, device: str) -> Self:
        """Call `load_text_model` with these arguments, and choose the model's default prompt."""
        model = load_text_model(name, revision, device)
        default_prompt = get_default_prompt(
            name, model._model_card_text or "", model.prompts, model.default_prompt_name
        )
        return cls(model, device, default_prompt)

    def compute_fingerprint(self, prompt: str, text_kind: str) -> str:
        """Hash the weights, the tokenisation, the pooling and the form of the input.

        Parameters
        ----------
        prompt
            The prefix of every text.
        text_kind
            `terms` or `glosses`.

        Returns
        -------
        str
            A hexadecimal SHA-256.
        """
        # Mean pooling does not use BERT's pooler, which is random if the checkpoint lacks it.
        tensors = [
            tensor for key, tensor in self._model.state_dict().items() if ".pooler." not in key
        ]
        token_ids = self._model.preprocess([_TOKENIZER_PROBE]).get("input_ids")
        modules = list(self._model.children())
        settings = {
            "prompt": prompt,
            "text_kind": text_kind,
            "token_ids": None if token_ids is None else token_ids.tolist(),
            "module_count": len(modules),
            "pooling": [
                [module.pooling_mode, module.include_prompt]
                for module in modules
                if hasattr(module, "pooling_mode")
            ],
        }
        return compute_fingerprint(tensors, settings)

    def encode_texts(
        self, texts: Sequence[str], prompt: str, progress: Progress = ignore_progress
    ) -> Float32Array:
        """Compute the embedding of each text.

        Parameters
        ----------
        texts
            At least one text.
        prompt
            The prefix of every text.
        progress
            Receives the number of encoded texts.

        Returns
        -------
        ndarray of shape (len(texts), dimensions)
            The embeddings, in the order of `texts`.
        """
        # `SentenceTransformer.encode` sorts by length only within one call. Sorting across calls
        # minimises the padding, on which the rounding of the stored vectors also depends.
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        embedding_blocks = []
        with progress("Encoding", len(texts), "texts") as advance, use_float32(self._device):
            for indices in batched(order, TEXTS_PER_CALL, strict=False):
                embedding_blocks.append(
                    self._model.encode(
                        [texts[index] for index in indices],
                        prompt=prompt,
                        batch_size=_BATCH_SIZE,
                        show_progress_bar=False,
                    )
                )
                advance(len(indices))
        vectors: Float32Array = np.concatenate(embedding_blocks, dtype=np.float32)
        return vectors[np.argsort(order)]
