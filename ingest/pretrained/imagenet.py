"""The classes of ImageNet-21k, with their names, glosses and visual prototypes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from wordstrata.core.arrays import Float32Array
from wordstrata.ingest.pretrained.extras import import_optional
from wordstrata.ingest.pretrained.models import DEFAULT_IMAGE_MODEL, load_image_model

_PLURAL_AND_SINGULAR_SUFFIXES = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"))


@dataclass(frozen=True)
class Sense:
    """A WordNet synset that is a class of ImageNet-21k.

    Attributes
    ----------
    class_index
        Its row in the classifier.
    synset
        Its id in WordNet 3.0, such as n02139199.
    names
        Its lemmas, in WordNet's order.
    gloss
        Its definition.
    bias
        The classifier's bias, which is higher for a class with more training images.
    """

    class_index: int
    synset: str
    names: tuple[str, ...]
    gloss: str
    bias: float

    @property
    def offset(self) -> int:
        """The synset's offset in WordNet 3.0's noun file."""
        return int(self.synset[1:])


class ImageNetCatalogue:
    """The classes, indexed by synset and by name.

    Parameters
    ----------
    senses
        The classes.
    prototypes
        Shape (classes, dimensions). The weights of the classifier, which were learnt from each
        class's images.
    """

    def __init__(self, senses: Iterable[Sense], prototypes: Float32Array) -> None:
        self.prototypes = prototypes
        self.sense_by_synset: dict[str, Sense] = {}
        self._senses_by_name: dict[str, list[Sense]] = defaultdict(list)
        self._senses_by_compact_name: dict[str, list[Sense]] = defaultdict(list)
        for sense in senses:
            self.sense_by_synset[sense.synset] = sense
            for name in set(map(str.casefold, sense.names)):
                self._senses_by_name[name].append(sense)
            for name in set(map(_remove_separators, sense.names)):
                self._senses_by_compact_name[name].append(sense)

    @classmethod
    def from_pretrained(cls) -> Self:
        """Load the classes of `DEFAULT_IMAGE_MODEL`, or raise InputError if it is unavailable."""
        dataset_info = import_optional("timm.data").ImageNetInfo("imagenet-21k")
        classifier = load_image_model(DEFAULT_IMAGE_MODEL).get_classifier()
        senses = []
        for class_index, (synset, bias) in enumerate(
            zip(dataset_info.label_names(), classifier.bias.tolist(), strict=True)
        ):
            description = dataset_info.index_to_description(class_index, detailed=True)
            names, _, gloss = description.partition(": ")
            senses.append(Sense(class_index, synset, tuple(names.split(", ")), gloss, bias))
        return cls(senses, classifier.weight.detach().numpy())

    def find_senses(self, phrase: str) -> list[Sense]:
        """Find the classes that have a name, ignoring case.

        Parameters
        ----------
        phrase
            The name. If no class has it, spaces, hyphens and underscores are ignored, and then its
            singular forms are tried.

        Returns
        -------
        list of Sense
            The classes of the first form that matches, or an empty list.
        """
        for form in _iter_word_forms(phrase.casefold()):
            if senses := (
                self._senses_by_name.get(form)
                or self._senses_by_compact_name.get(_remove_separators(form))
            ):
                return senses
        return []


def _remove_separators(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.casefold())


def _iter_word_forms(phrase: str) -> Iterator[str]:
    """Yield `phrase`, and then each singular of which it could be the regular plural."""
    yield phrase
    for plural, singular in _PLURAL_AND_SINGULAR_SUFFIXES:
        if phrase.endswith(plural) and not phrase.endswith("ss") and len(phrase) > len(plural) + 2:
            yield phrase.removesuffix(plural) + singular
