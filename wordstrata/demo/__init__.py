"""The sample nouns that ship in the package, and the demo pipeline that runs on them."""
