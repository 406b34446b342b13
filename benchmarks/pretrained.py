"""Time picture ingestion beside the bare model, and score modalities built from a word list."""

import os
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import timm
import torch
from measurement import measure_seconds, parse_data_directory, print_row
from PIL import Image
from workspaces import open_temporary_workspace

from wordstrata import HMSGE
from wordstrata.ingest.options import ReadOptions
from wordstrata.ingest.pretrained.models import DEFAULT_IMAGE_MODEL
from wordstrata.ingest.registry import read_modality


@torch.inference_mode()
def measure_model_rate(model_name: str) -> float:
    """Return the pictures per second at the fastest batch size, on preprocessed tensors."""
    model = timm.create_model(model_name, pretrained=True, num_classes=0).eval()
    rates = []
    for batch_size in (8, 16, 32, 64):
        batch = torch.randn(batch_size, *model.pretrained_cfg["input_size"])
        model(batch)
        rates.append(batch_size / measure_seconds(partial(model, batch), 192 // batch_size))
    return max(rates)


def report_picture_rate(directory: Path, model_name: str, title: str) -> None:
    """Time a complete read: model loading, hashing, decoding, the cache and the thumbnails."""
    picture_count = len(list(directory.glob("*/*.jpg")))
    read_pictures = partial(read_modality, directory, options=ReadOptions(encoder=model_name))
    model_rate = measure_model_rate(model_name)
    with TemporaryDirectory() as cache_directory:
        os.environ["WORDSTRATA_CACHE"] = cache_directory
        rate = picture_count / measure_seconds(read_pictures)
        cached_seconds = measure_seconds(read_pictures)
    print_row(title, model_name, model_rate, rate, rate / model_rate, cached_seconds)


def write_enlarged_pictures(source_directory: Path, output_directory: Path) -> None:
    """Copy every fourth picture, resized to 6 megapixels."""
    for path in sorted(source_directory.glob("*/*.jpg"))[::4]:
        output_path = output_directory / path.relative_to(source_directory)
        output_path.parent.mkdir(exist_ok=True)
        Image.open(path).resize((3000, 2000)).save(output_path, quality=90)


def report_word_list(data_directory: Path) -> None:
    """Print the scores of prototypes fused with glosses, and the accuracy of sense selection."""
    lines = (data_directory / "nouns/text.vec").read_text().splitlines()[1:]
    words = [line.split(" ")[0] for line in lines]
    ratings_path = data_directory / "ratings/similarity_judgements.txt"
    with open_temporary_workspace() as (workspace, _):
        visual = workspace.ingest(words, "visual", prototypes=True)
        workspace.ingest(words, "text", glosses=True)
        refs = [workspace.train(HMSGE(), f"seed{seed}", seed=seed).ref for seed in range(3)]
        scores = workspace.evaluate(refs, ratings=ratings_path)
    print(scores.groupby("benchmark")[["score", "used"]].mean())
    expected_synsets = dict(pd.read_csv(data_directory / "nouns/synsets.tsv", sep="\t").to_numpy())
    senses = pd.DataFrame(visual.senses)
    is_correct = senses["synset"] == senses["word"].map(expected_synsets)
    print(is_correct.groupby(senses["by"]).agg(["sum", "size"]), "\nNo class:", len(visual.skipped))


def main() -> None:
    """Run the benchmark."""
    data_directory = parse_data_directory(__doc__)
    report_word_list(data_directory)
    print_row("Pictures", "Model", "Bare model (/s)", "Wordstrata (/s)", "Ratio", "Cached (s)")
    with TemporaryDirectory() as temporary_directory:
        directories = {
            "160 px": data_directory / "images/caltech101",
            "6 Mpx": Path(temporary_directory),
        }
        write_enlarged_pictures(*directories.values())
        for title, directory in directories.items():
            for model_name in (DEFAULT_IMAGE_MODEL, "resnet50.a1_in1k", "resnet18.a1_in1k"):
                report_picture_rate(directory, model_name, title)


if __name__ == "__main__":
    main()
