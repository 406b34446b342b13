"""Training methods, neighbour search and communities, on arrays and without database access."""
