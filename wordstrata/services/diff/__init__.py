"""Compare two stored versions."""
