"""Records, errors, constants and validation. Imports no other layer."""
