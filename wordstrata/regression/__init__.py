"""Predict a modality's features from other modalities, with cross-validation and uncertainty."""
