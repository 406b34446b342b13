"""Exact and approximate nearest-neighbour search by cosine similarity."""
