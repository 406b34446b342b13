"""The `wordstrata` command-line interface."""
