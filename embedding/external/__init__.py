"""The methods that a Python object implements: a scikit-learn transformer, or a user's class."""
