"""Generate the demo's two modalities, and print the sense selected for each word.

Needs the `models` extra, and downloads the two models. See wordstrata/demo/CREDITS.md.
"""

import tomllib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import timm
from sentence_transformers import SentenceTransformer
from timm.data import ImageNetInfo

from wordstrata.ingest.pretrained.models import DEFAULT_IMAGE_MODEL, DEFAULT_TEXT_MODEL
from wordstrata.ingest.pretrained.sense_selection import (
    ANIMAL_OFFSETS,
    ARTEFACT_OFFSETS,
    FOOD_OFFSETS,
    PLANT_OFFSETS,
)

OUTPUT_DIRECTORY = Path(__file__).parents[1] / "wordstrata" / "demo"

OFFSETS_BY_SUBJECT = {
    "animals": ANIMAL_OFFSETS,
    "artefacts": ARTEFACT_OFFSETS,
    "food": FOOD_OFFSETS,
    "plants": PLANT_OFFSETS,
}


def iter_candidate_senses() -> Iterator[dict[str, object]]:
    """Yield each ImageNet-21k class that is named by a listed word, within that word's subject."""
    words_by_subject = tomllib.loads(Path(__file__).with_name("demo_words.toml").read_text())
    info = ImageNetInfo("imagenet-21k")
    for subject, offsets in OFFSETS_BY_SUBJECT.items():
        subject_words = set(words_by_subject[subject].split())
        for class_index, synset in enumerate(info.label_names()):
            names, _, gloss = info.index_to_description(class_index, detailed=True).partition(": ")
            for name_index, word in enumerate(names.split(", ")):
                if word in subject_words and int(synset[1:]) in offsets:
                    yield {
                        "word": word,
                        "class_index": class_index,
                        "gloss": gloss,
                        "is_first_name": name_index == 0,
                    }


def main() -> None:
    """Write text.npz and visual.npz."""
    encoder = SentenceTransformer(DEFAULT_TEXT_MODEL, device="cpu")

    def encode_texts(texts: pd.Series[str]) -> np.ndarray:
        return np.asarray(encoder.encode(texts.tolist(), normalize_embeddings=True))

    # Prefer a class whose first name is the word, and then the gloss most similar to the word.
    senses = pd.DataFrame(iter_candidate_senses())
    senses["cosine"] = (encode_texts(senses["word"]) * encode_texts(senses["gloss"])).sum(1)
    senses = senses.sort_values(["word", "is_first_name", "cosine"], ascending=[True, False, False])
    senses = senses.drop_duplicates("word")
    definitions = senses["word"] + ": " + senses["gloss"]

    prototypes = timm.create_model(DEFAULT_IMAGE_MODEL, pretrained=True).state_dict()["head.weight"]
    modalities = {
        "text": encode_texts(definitions),
        "visual": prototypes[senses["class_index"].tolist()].numpy(),
    }
    for name, vectors in modalities.items():
        words = np.array(senses["word"].tolist())
        np.savez_compressed(
            OUTPUT_DIRECTORY / f"{name}.npz", words=words, vectors=vectors.astype(np.float16)
        )
    print("\n".join(definitions))


if __name__ == "__main__":
    main()
