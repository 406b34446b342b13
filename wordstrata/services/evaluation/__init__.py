"""Score stored versions against benchmarks."""
