"""The references that a methods paragraph can cite, as text and as BibTeX."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Citation:
    """One reference.

    Attributes
    ----------
    authors
        Each name as "Family, Given", or the name of a group.
    year, title
        The year and the title of the publication.
    entry_type
        The BibTeX entry type.
    details
        The other BibTeX fields, in the order in which the text shows them.
    """

    authors: tuple[str, ...]
    year: int
    title: str
    entry_type: str
    details: dict[str, str] = field(default_factory=dict)

    @property
    def label(self) -> str:
        """The form in which a paragraph cites it, such as "Kiela and Bottou, 2014"."""
        names = [author.partition(",")[0] for author in self.authors]
        return f"{' and '.join(names) if len(names) <= 2 else names[0] + ' et al.'}, {self.year}"

    def format_text(self) -> str:
        """Return the reference as one line of text."""
        *names, last_name = (" ".join(reversed(author.split(", "))) for author in self.authors)
        authors = f"{', '.join(names)} and {last_name}" if names else last_name
        templates = {"booktitle": "In {}", "volume": "volume {}", "number": "number {}"}
        templates["pages"] = "pages {}"
        details = [templates.get(name, "{}").format(text) for name, text in self.details.items()]
        return f"{authors} ({self.year}). {self.title}. {', '.join(details).replace('--', '–')}."

    def format_bibtex(self) -> str:
        """Return the reference as a BibTeX entry, in ASCII."""
        authors = [author if "," in author else f"{{{author}}}" for author in self.authors]
        fields = {
            "author": " and ".join(authors).replace("é", r"{\'e}"),
            "title": self.title,
            **self.details,
            "year": str(self.year),
        }
        key_name = self.authors[0].partition(",")[0] if "," in self.authors[0] else "wordstrata"
        lines = "".join(f"  {name} = {{{text}}},\n" for name, text in fields.items())
        return f"@{self.entry_type}{{{key_name.lower()}{self.year},\n{lines}}}\n"


def _create_paper(authors: str, year: int, title: str, **details: str) -> Citation:
    entry_type = "article" if "journal" in details else "inproceedings"
    return Citation(tuple(authors.split("; ")), year, title, entry_type, details)


_EMNLP = "Proceedings of the {} Conference on Empirical Methods in Natural Language Processing"

PAPERS = (
    _create_paper(
        "Both, Fabian; Thoma, Steffen; Rettinger, Achim",
        2017,
        "Cross-modal knowledge transfer: Improving the word embedding of apple by looking at "
        "oranges",
        booktitle="Proceedings of the Knowledge Capture Conference",
        pages="1--8",
    ),
    _create_paper(
        "Bruni, Elia; Tran, Nam-Khanh; Baroni, Marco",
        2014,
        "Multimodal distributional semantics",
        journal="Journal of Artificial Intelligence Research",
        volume="49",
        pages="1--47",
    ),
    _create_paper(
        "Dimiccoli, Mariella; Wendt, Herwig; Batlle, Pau",
        2021,
        "Learning grounded word meaning representations on similarity graphs",
        booktitle=_EMNLP.format(2021),
    ),
    _create_paper(
        "Hill, Felix; Korhonen, Anna",
        2014,
        "Learning abstract concept embeddings from multi-modal data: Since you probably can't see "
        "what I mean",
        booktitle=_EMNLP.format(2014),
        pages="255--265",
    ),
    _create_paper(
        "Kiela, Douwe; Bottou, Léon",
        2014,
        "Learning image embeddings using convolutional neural networks for improved multi-modal "
        "semantics",
        booktitle=_EMNLP.format(2014),
        pages="36--45",
    ),
    _create_paper(
        "Kipf, Thomas N.; Welling, Max",
        2017,
        "Semi-supervised classification with graph convolutional networks",
        booktitle="International Conference on Learning Representations",
    ),
    _create_paper(
        "Lazaridou, Angeliki; Pham, Nghia The; Baroni, Marco",
        2015,
        "Combining language and vision with a multimodal skip-gram model",
        booktitle="Proceedings of the 2015 Conference of the North American Chapter of the "
        "Association for Computational Linguistics",
    ),
    _create_paper(
        "Mikolov, Tomas; Sutskever, Ilya; Chen, Kai; Corrado, Greg S.; Dean, Jeff",
        2013,
        "Distributed representations of words and phrases and their compositionality",
        booktitle="Advances in Neural Information Processing Systems",
        volume="26",
        pages="3111--3119",
    ),
    _create_paper(
        "Silberer, Carina; Ferrari, Vittorio; Lapata, Mirella",
        2016,
        "Visually grounded meaning representations",
        journal="IEEE Transactions on Pattern Analysis and Machine Intelligence",
        volume="39",
        number="11",
        pages="2284--2297",
    ),
    _create_paper(
        "Wang, Bo; Mezlini, Aziz M.; Demir, Feyyaz; Fiume, Marc; Tu, Zhuowen; Brudno, Michael; "
        "Haibe-Kains, Benjamin; Goldenberg, Anna",
        2014,
        "Similarity network fusion for aggregating data types on a genomic scale",
        journal="Nature Methods",
        volume="11",
        number="3",
        pages="333--337",
    ),
)
"""In alphabetical order. A paragraph cites one by containing its `label`."""


def create_software_citation(releases: list[str]) -> Citation:
    """Return the reference of Wordstrata, as in CITATION.cff, with any recorded `releases`."""
    note = f"Software, version {' and '.join(releases)}" if releases else "Software"
    title = "Wordstrata: Version control for word meaning"
    return Citation(("The Wordstrata contributors",), 2027, title, "misc", {"note": note})
