"""Compute modalities with pretrained models, from images or from a list of words."""
