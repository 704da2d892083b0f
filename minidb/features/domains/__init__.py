"""Domains: a name for a type, together with a default and some constraints.

    CREATE DOMAIN year AS integer NOT NULL DEFAULT 2000 CHECK (VALUE > 1900)

A domain has no values of its own. A `year` is simply an integer, so every function and index works on it unchanged.
The type of a column or a cast only carries a note, `SqlType.domain`, which is read in two places:

- A table checks the constraints of its columns' domains on each new row, as it does its own CHECK constraints.
- A cast to a domain becomes the expression `InDomain`, which checks each value. Routines use it for their variables,
  and triggers for the row that they are about to see.

The feature builds on `user_types`, and uses `RowConstraint` and `add_binder`.
"""

NEEDS = (
    *("alter", "checks", "conditionals", "defaults", "deparser"),
    *("dependencies", "scalar_functions", "user_types", "whole_rows"),
)
ON_DEMAND = True
