"""Read the human judgements against which versions are scored."""
