"""Read one value for each word of a version, in one round trip."""

from typing import Any

from wordstrata.graphstore.database import Database
from wordstrata.graphstore.versions import Version


def list_attribute_names(database: Database, version: Version) -> list[str]:
    """Return the sorted names of the attributes that any word of `version` has."""
    rows = database.read_rows("list_attribute_names", version_id=version.id)
    return [row["name"] for row in rows]


def read_attribute_values(database: Database, version: Version, name: str) -> dict[str, Any]:
    """Return the value of the attribute `name` for each word of `version` that has it."""
    [row] = database.read_rows("read_attribute_values", version_id=version.id, name=name)
    return dict(zip(row["words"], row["values"], strict=True))


def read_typicalities(database: Database, version: Version) -> dict[str, float]:
    """Return the cosine of each word of `version` with its community's centre, if it has one."""
    [row] = database.read_rows("read_typicalities", ref=version.ref)
    return dict(zip(row["words"], row["values"], strict=True))
