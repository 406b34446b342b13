"""Cypher that also runs in Neo4j Browser: one directory per pack, and one file per query."""
