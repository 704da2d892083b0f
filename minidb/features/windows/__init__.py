"""Window functions: `sum(x) OVER (PARTITION BY a ORDER BY b)`."""

IN_WORKERS = ("functions",)
