"""Format the result of `describe` as text."""

from collections.abc import Iterator

from wordstrata.results.description import Description


def format_description(description: Description) -> Iterator[str]:
    """Yield the sections of `description`, neither wrapped nor indented, so they can be copied."""
    sections = {
        "Methods": [description.methods],
        "References": description.citations,
        "BibTeX": description.bibtex.splitlines(),
        # A quoted argument, such as a prompt, can contain a newline.
        "Commands": "\n".join(description.commands).split("\n"),
        "Notes": [f"- {note}" for note in description.notes],
    }
    for index, (title, lines) in enumerate(sections.items()):
        if lines:
            yield from [""] * bool(index)
            yield from (f"# {title}", *lines)
