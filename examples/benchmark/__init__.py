"""minidb beside PostgreSQL, measured in one run: `python -m examples.benchmark`."""
