"""Functions on text, and LIKE."""

IN_WORKERS = ("functions", "like")
