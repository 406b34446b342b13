"""Plan, train, resume and tune runs."""
