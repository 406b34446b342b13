"""The scikit-learn transformer over `fit_embedding`."""
