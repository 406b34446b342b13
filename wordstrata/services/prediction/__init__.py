"""Predict a modality's features for the words that lack them."""
