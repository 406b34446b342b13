"""The store's Cypher files correspond to the statement names in its source."""

import re
from pathlib import Path

from wordstrata import graphstore


def test_every_statement_file_is_named_in_the_source():
    package_directory = Path(graphstore.__file__).parent
    source = "".join(path.read_text() for path in package_directory.glob("*.py"))
    statement_names = {path.stem for path in package_directory.glob("cypher/*.cypher")}
    assert statement_names
    assert statement_names <= set(re.findall(r'"(\w+)"', source))
