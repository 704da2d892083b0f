"""The system columns ctid, xmin and xmax, and their types."""

IN_WORKERS = ("types",)
