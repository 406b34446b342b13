"""Load pretrained models by name or from a directory, without running any code of theirs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from wordstrata.core.errors import InputError
from wordstrata.ingest.pretrained.extras import format_install_advice, import_optional
from wordstrata.ingest.pretrained.precision import use_float32

DEFAULT_IMAGE_MODEL = "vit_small_patch16_224.augreg_in21k"
DEFAULT_TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

_TAGGED_TIMM_NAME_PATTERN = re.compile(r"((hf[-_]hub:)?timm/)?\w+\.[-\w.]+")
_MAX_CAUSE_LENGTH = 300


def load_image_model(name: str, revision: str | None = None, **model_options: Any) -> Any:
    """Load a timm model on the CPU.

    Parameters
    ----------
    name
        A timm model name, a hub repository, or a local directory.
    revision
        The branch, tag or commit of the hub repository.
    **model_options
        Passed to `timm.create_model`.

    Returns
    -------
    torch.nn.Module
        The model, in float32 and in evaluation mode.

    Raises
    ------
    InputError
        If timm is not installed, the model cannot be loaded, or a directory has a `revision`.
    """
    timm, directory = import_optional("timm"), _find_model_directory(name, revision)
    location = f"local-dir:{directory}" if directory else name
    if "/" in location and ":" not in location:
        location = f"hf-hub:{location}"
    with _convert_load_errors("timm", name, revision), use_float32("cpu"):
        if revision is not None and ":" in location:
            location = f"{location}@{revision}"
        elif revision is not None:
            config = timm.models.get_pretrained_cfg(name)
            if not (config and config.hf_hub_id):
                raise ValueError("timm lists no hub repository for this name")
            model_options["pretrained_cfg_overlay"] = {
                "hf_hub_id": f"{config.hf_hub_id}@{revision}"
            }
        return timm.create_model(location, pretrained=True, **model_options).eval()


def load_text_model(name: str, revision: str | None, device: str) -> Any:
    """Load a sentence-transformers model.

    Parameters
    ----------
    name
        A hub repository or a local directory.
    revision
        The branch, tag or commit of the hub repository.
    device
        The torch device type on which to load it.

    Returns
    -------
    sentence_transformers.SentenceTransformer
        The model, in float32.

    Raises
    ------
    InputError
        If sentence-transformers 6 or later is not installed, the model cannot be loaded, or a
        directory has a `revision`.
    """
    sentence_transformers = import_optional("sentence_transformers")
    version = sentence_transformers.__version__
    if int(version.partition(".")[0]) < 6:
        raise InputError(
            f"sentence-transformers {version} runs the code in a model directory, so version 6 or "
            f"later is required. {format_install_advice()}"
        )
    directory = _find_model_directory(name, revision)
    with (
        _convert_load_errors("sentence-transformers", name, revision),
        _hide_progress_bars(),
        use_float32(device),
    ):
        return sentence_transformers.SentenceTransformer(
            str(directory or name),
            device=device,
            revision=revision,
            trust_remote_code=False,
            model_kwargs={"dtype": "float32", "use_kernels": False},
        ).float()


def is_published_checkpoint(name: str) -> bool:
    """Return whether `name` is a timm `architecture.tag`, which denotes one fixed checkpoint."""
    return bool(_TAGGED_TIMM_NAME_PATTERN.fullmatch(name)) and not _find_model_directory(name, None)


def find_hub_commit(name: str, revision: str | None) -> str | None:
    """Return the commit hash of `find_hub_snapshot(name, revision)`, or None if that is None."""
    snapshot = find_hub_snapshot(name, revision)
    return snapshot.name if snapshot else None


def find_hub_snapshot(name: str, revision: str | None) -> Path | None:
    """Find the directory of the hub's local cache from which a model was loaded.

    Parameters
    ----------
    name, revision
        The arguments with which the model was loaded.

    Returns
    -------
    Path or None
        The directory. None for a local model, or if `name` does not identify a repository.
    """
    if _find_model_directory(name, None):
        return None
    hub, name = import_optional("huggingface_hub"), re.sub(r"^hf[-_]hub:", "", name)
    for repository in [name] if "/" in name else [f"timm/{name}", f"sentence-transformers/{name}"]:
        for file_name in ("model.safetensors", "config.json"):
            with suppress(ValueError, OSError):  # ValueError: not a valid repository name.
                path = hub.try_to_load_from_cache(repository, file_name, revision=revision)
                if isinstance(path, str):
                    return Path(path).parent
    return None


def _find_model_directory(name: str, revision: str | None) -> Path | None:
    directory = Path(name).expanduser()
    if not directory.is_dir():
        return None
    if revision is not None:
        raise InputError(
            f"`revision` (--revision) is {revision!r}, but {name!r} is a local directory. Omit it, "
            "or use a hub model."
        )
    return directory


@contextmanager
def _hide_progress_bars() -> Iterator[None]:
    transformers_logging = import_optional("transformers.utils.logging")
    was_enabled = transformers_logging.is_progress_bar_enabled()
    transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        if was_enabled:
            transformers_logging.enable_progress_bar()


@contextmanager
def _convert_load_errors(library_name: str, name: str, revision: str | None) -> Iterator[None]:
    try:
        yield
    # The hub client, the library and the checkpoint reader have no common exception class.
    except Exception as error:
        cause = " ".join(str(error).split())[:_MAX_CAUSE_LENGTH]
        description = repr(name) if revision is None else f"{name!r} at revision {revision!r}"
        raise InputError(f"Cannot load {description} as a {library_name} model: {cause}") from error
