"""Render records as HTML and as figures."""
