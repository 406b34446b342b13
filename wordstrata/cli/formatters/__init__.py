"""Pure functions that format results as lines of text, grouped as the commands are."""
