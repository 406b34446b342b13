"""Open, decompress and parse input files."""
