"""Ingest fictitious feature norms, add a word from a generator, and query the graph in Cypher."""

from collections.abc import Iterator

import pandas as pd

from wordstrata import Workspace

norms = pd.DataFrame(
    [
        ("owl", "bird", "has_wings", 28),
        ("owl", "bird", "hunts", 17),
        ("hawk", "bird", "has_wings", 25),
        ("hawk", "bird", "hunts", 22),
        ("glider", "vehicle", "has_wings", 27),
        ("glider", "vehicle", "carries_people", 12),
        ("canoe", "vehicle", "carries_people", 20),
    ],
    columns=["concept", "category", "feature", "frequency"],
)


def generate_new_rows() -> Iterator[dict[str, object]]:
    """Yield the norms of one more concept."""
    yield {"concept": "fox", "category": "mammal", "feature": "hunts", "frequency": 19}
    yield {"concept": "fox", "category": "mammal", "feature": "has_fur", "frequency": 26}


with Workspace("wordstrata-examples") as ws:
    initial = ws.ingest(norms, modality="norms")
    extended = ws.ingest(generate_new_rows(), modality="norms", add=True)
    print("Added:", ws.diff(initial.ref, extended.ref).words_added)
    print(
        ws.cypher("""
            MATCH (:VersionTag {name: 'input/norms'})-[:POINTS_TO]->(v)
            MATCH (a)<-[:OF]-(:Meaning {version: v.id})-[e:NEAR]->()-[:OF]->(b)
            WHERE a.category < b.category AND e.cosine > 0.5
            RETURN a.text AS word, b.text AS across_categories, e.cosine AS cosine
            ORDER BY cosine DESC
        """)
    )
