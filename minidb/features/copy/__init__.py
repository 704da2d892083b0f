"""COPY: many rows in or out, as text, CSV or binary."""

NEEDS = ("encodings",)
ON_DEMAND = True
