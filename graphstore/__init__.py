"""The Neo4j store: the local server, the schema, and reading and writing runs and versions."""
