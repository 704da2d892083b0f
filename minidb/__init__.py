"""minidb: a miniature in-memory SQL engine."""

__version__ = "0.1.0"
