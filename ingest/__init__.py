"""Read files and Python objects into modalities, word lists, corpora and benchmark data."""
