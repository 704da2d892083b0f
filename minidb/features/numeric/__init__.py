"""The type numeric: exact decimal numbers, their arithmetic, and `to_char` for numbers."""

IN_WORKERS = ("functions", "to_char")
