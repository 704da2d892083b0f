"""Regular expressions: the operator `~`, SIMILAR TO, and the `regexp_` functions."""

IN_WORKERS = ("functions",)
