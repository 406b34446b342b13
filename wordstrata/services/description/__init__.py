"""Describe a run: its methods paragraph, citations and commands."""
