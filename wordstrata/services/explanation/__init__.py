"""Explain why two words are near, and why that changed."""
