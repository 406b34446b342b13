"""The libraries of the extra `models`, which only the worker that runs their tests should import.

pytest resolves every lazy import of a test module when it collects it, so tests use these as
attributes of this module.
"""

lazy import sentence_transformers
lazy import timm
lazy import transformers

__all__ = ["load_sentence_transformer", "sentence_transformers", "timm", "transformers"]


def load_sentence_transformer(name):
    """Load a model on the CPU without Wordstrata, by its hub name or its directory."""
    return sentence_transformers.SentenceTransformer(name, device="cpu")
