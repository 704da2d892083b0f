"""The bound expressions of CASE and COALESCE."""

from minidb.kernel.expressions.conditional import Case, Coalesce, Subject, WithSubject

__all__ = ["Case", "Coalesce", "Subject", "WithSubject"]
