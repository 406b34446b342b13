"""Read categories from YAML or JSON: a mapping from each category to its words."""

from collections.abc import Iterator

lazy import yaml

from wordstrata.core.errors import InputError
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.io.number_parser import is_number_like

YAML_SUFFIXES = (".yaml", ".yml", ".json")
MAX_YAML_WORDS = 1_000_000
"""YAML aliases let a small file expand to a very large number of words."""


def read_yaml_memberships(file: InputFile) -> list[tuple[str, str]]:
    """Return each word of `file` with each of its categories, or raise `InputError`."""
    text = "".join(file.iter_text_blocks())
    try:
        # Nodes are not converted to values, so `no` stays a string and duplicate keys are kept.
        root = yaml.compose(text.expandtabs(2), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"Cannot read {file} as YAML: {' '.join(str(error).split())}") from None
    if root is None:
        return []
    if not isinstance(root, yaml.MappingNode):
        raise _create_layout_error(file, root)
    if sum(len(members_node.value) for _, members_node in root.value) > MAX_YAML_WORDS:
        raise InputError(f"{file} lists over {MAX_YAML_WORDS:,} words, which is the maximum.")
    return [
        (word, _parse_scalar(file, category_node))
        for category_node, members_node in root.value
        for word in _iter_members(file, members_node)
    ]


def _iter_members(file: InputFile, node: yaml.Node) -> Iterator[str]:
    if isinstance(node, yaml.SequenceNode):
        for word_node in node.value:
            yield _parse_scalar(file, word_node)
    elif isinstance(node, yaml.MappingNode):
        for word_node, typicality_node in node.value:
            typicality = _parse_scalar(file, typicality_node)
            if not is_number_like(typicality):
                raise _create_layout_error(file, typicality_node)
            yield _parse_scalar(file, word_node)
    elif _parse_scalar(file, node):
        raise _create_layout_error(file, node)


def _parse_scalar(file: InputFile, node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise _create_layout_error(file, node)
    # JSON escapes a character beyond U+FFFF as a surrogate pair, which YAML does not combine.
    return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip()


def _create_layout_error(file: InputFile, node: yaml.Node) -> InputError:
    return InputError(
        f"{file}, line {node.start_mark.line + 1:,}: expected a category that contains a list of "
        "words, or `word: typicality` entries."
    )
