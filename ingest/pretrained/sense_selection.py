"""Choose the ImageNet class that a word denotes, independently of the other words in its list."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from wordstrata.core.arrays import Float32Array, normalize_rows
from wordstrata.core.errors import InputError
from wordstrata.core.vocabulary import strip_sense_tag
from wordstrata.ingest.formats.term_list import SYNSET_PATTERN
from wordstrata.ingest.pretrained.imagenet import ImageNetCatalogue, Sense

# In WordNet 3.0, the nouns of each semantic field have one contiguous range of offsets.
ANIMAL_OFFSETS = range(1_313_093, 2_665_985)
ARTEFACT_OFFSETS = range(2_665_985, 4_615_866)
FOOD_OFFSETS = range(7_555_863, 7_938_773)
PERSON_OFFSETS = range(9_604_981, 11_408_559)
PLANT_OFFSETS = range(11_529_603, 13_240_514)

_OFFSETS_BY_TAG = {
    tag: offsets
    for offsets, tags in (
        (ANIMAL_OFFSETS, "animal bird fish insect mammal reptile"),
        (ARTEFACT_OFFSETS, "appliance artefact artifact device instrument machine musical object"),
        (ARTEFACT_OFFSETS, "clothing furniture tool vehicle weapon"),
        (FOOD_OFFSETS, "drink food meat"),
        (PERSON_OFFSETS, "human person"),
        (PLANT_OFFSETS, "flower plant tree"),
    )
    for tag in tags.split()
}
_CLASSIFIER_BIAS_WEIGHT = 0.25
_FIRST_NAME_BONUS = 0.1
_UNLIKELY_FIELD_PENALTY = 0.3
_TAG_SIMILARITY_WEIGHT = 6.0
_MIN_TAG_SIMILARITY = 0.15


@dataclass(frozen=True)
class SenseChoice:
    """The class that was chosen for a word, or the reason why none was.

    Attributes
    ----------
    word
        The word, with any sense tag.
    senses
        The chosen class, followed by the alternatives.
    rule
        What decided: a given synset, the sense tag, the only class of that name, or the usual one.
    rejection_reason
        Why no class was accepted. It is empty if one was.
    is_resolved
        False while `senses` have yet to be ranked by the text model.
    """

    word: str
    senses: list[Sense]
    rule: Literal["synset", "tag", "only", "usual"]
    rejection_reason: str = ""
    is_resolved: bool = True

    def to_dict(self) -> dict[str, Any]:
        """Return the entry of an accepted choice in `IngestReport.senses`."""
        chosen_sense, *alternatives = (
            {"synset": sense.synset, "gloss": sense.gloss} for sense in self.senses
        )
        return {"word": self.word, **chosen_sense, "by": self.rule, "alternatives": alternatives}


def get_phrase(word: str) -> str:
    """Return `word` without its tag and underscores: `ice cream` for `ice_cream_(food)`."""
    return strip_sense_tag(word).replace("_", " ").strip() or word


def get_sense_tag(word: str) -> str:
    """Return the tag of `word`, such as `food` for `ice_cream_(food)`, or an empty string."""
    return word[len(strip_sense_tag(word)) + 2 : -1].replace("_", " ")


def choose_senses(
    words: Sequence[str],
    synsets: Mapping[str, str],
    catalogue: ImageNetCatalogue,
    encode_texts: Callable[[Sequence[str]], Float32Array],
) -> list[SenseChoice]:
    """Choose a class for each word.

    Parameters
    ----------
    words
        The words, each with an optional sense tag.
    synsets
        The user's synset for any of the words, which takes precedence over the other rules.
    catalogue
        The classes.
    encode_texts
        Returns one embedding for each text. It is called once, and only if a word is ambiguous or
        has a tag to match.

    Returns
    -------
    list of SenseChoice
        One resolved choice for each word.

    Raises
    ------
    InputError
        If a value of `synsets` is not a WordNet 3.0 offset.
    """
    choices = [_find_candidates(word, synsets.get(word), catalogue) for word in words]
    texts = sorted(
        {text for choice in choices if not choice.is_resolved for text in _list_texts(choice)}
    )
    vector_by_text = (
        dict(zip(texts, normalize_rows(encode_texts(texts)), strict=True)) if texts else {}
    )
    return [
        choice if choice.is_resolved else _rank_senses(choice, vector_by_text) for choice in choices
    ]


def _find_candidates(word: str, synset: str | None, catalogue: ImageNetCatalogue) -> SenseChoice:
    """Apply the rules that need no text model."""
    phrase, tag = get_phrase(word), get_sense_tag(word)
    senses = catalogue.find_senses(phrase)
    if match := SYNSET_PATTERN.fullmatch(synset or tag or word):
        if sense := catalogue.sense_by_synset.get(f"n{match[1] or match[2]}"):
            return SenseChoice(word, list(dict.fromkeys([sense, *senses])), "synset")
        return SenseChoice(word, senses, "synset", f"{match[0]} is not a class of ImageNet-21k")
    if synset:
        raise InputError(
            f"{word!r} has the synset {synset[:40]!r}. Write it as a WordNet 3.0 offset, such as "
            "n02139199."
        )
    if tag:
        # For example, the class `baseball bat` for `bat_(baseball)`.
        compound_senses = catalogue.find_senses(f"{tag} {phrase}") or catalogue.find_senses(
            f"{phrase} {tag}"
        )
        if len(compound_senses) == 1:
            return SenseChoice(word, list(dict.fromkeys([*compound_senses, *senses])), "tag")
    if not senses:
        return SenseChoice(word, [], "only", "no class of ImageNet-21k has this name")
    if not tag and len(senses) == 1:
        return SenseChoice(word, senses, "only")
    return SenseChoice(word, senses, "tag" if tag else "usual", is_resolved=False)


def _list_texts(choice: SenseChoice) -> list[str]:
    """List the texts whose embeddings rank the senses: the word, its tag, and each gloss."""
    word = choice.word
    return [f"a {get_phrase(word)}", get_sense_tag(word), *(sense.gloss for sense in choice.senses)]


def _rank_senses(choice: SenseChoice, vector_by_text: Mapping[str, Float32Array]) -> SenseChoice:
    """Sort the senses by whether they match the tag, and then by score."""
    word_vector, tag_vector, *gloss_vectors = map(vector_by_text.__getitem__, _list_texts(choice))
    # Every gloss is similar to the word, so only the tag's orthogonal component discriminates.
    tag_vector = tag_vector - (tag_vector @ word_vector) * word_vector
    tag_offsets = _OFFSETS_BY_TAG.get(get_sense_tag(choice.word).lower())
    has_tag = choice.rule == "tag"
    sort_keys = {}
    for sense, gloss_vector in zip(choice.senses, gloss_vectors, strict=True):
        tag_similarity = float(gloss_vector @ tag_vector) if has_tag else 0.0
        if tag_offsets:
            matches_tag = sense.offset in tag_offsets
        else:
            matches_tag = not has_tag or tag_similarity >= _MIN_TAG_SIMILARITY
        score = (
            float(gloss_vector @ word_vector)
            + _TAG_SIMILARITY_WEIGHT * tag_similarity
            + _compute_prior(choice, sense)
        )
        sort_keys[sense] = matches_tag, score
    senses = sorted(sort_keys, key=sort_keys.__getitem__, reverse=True)
    is_accepted, _ = sort_keys[senses[0]]
    reason = f"the tag matches no class of this name, of which the nearest is {senses[0].synset}"
    return replace(
        choice, senses=senses, rejection_reason="" if is_accepted else reason, is_resolved=True
    )


def _compute_prior(choice: SenseChoice, sense: Sense) -> float:
    # A word rarely denotes the person (`cardinal`), or the plant if it also has a food (`peach`).
    has_food_sense = any(candidate.offset in FOOD_OFFSETS for candidate in choice.senses)
    is_unlikely = sense.offset in PERSON_OFFSETS or (
        sense.offset in PLANT_OFFSETS and has_food_sense
    )
    return (
        _CLASSIFIER_BIAS_WEIGHT * sense.bias
        + _FIRST_NAME_BONUS * (sense.names[0] == get_phrase(choice.word).lower())
        - _UNLIKELY_FIELD_PENALTY * is_unlikely
    )
