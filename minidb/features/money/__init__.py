"""The type money: an amount of dollars, kept as a whole number of cents. It prints as in PostgreSQL's C locale."""

NEEDS = ("arrays", "numeric", "python_values", "scalar_functions")
ON_DEMAND = True
IN_WORKERS = ("types",)
