"""Use cases, one per module: read from the store, compute, and write the result."""
