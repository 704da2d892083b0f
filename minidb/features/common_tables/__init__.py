"""Common table expressions: WITH and WITH RECURSIVE."""
