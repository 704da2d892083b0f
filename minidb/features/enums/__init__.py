"""Enums: types whose values are a fixed list of labels, in an order that the user chooses.

    CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy')        'sad'::mood < 'happy'

A column stores the labels themselves. Only for comparing are they turned into their positions in the list.

The feature builds on `user_types`, and uses `polymorphic` for its comparisons and functions.
"""

NEEDS = ("alter", "arrays", "deparser", "system_types", "system_views", "user_types")
ON_DEMAND = True
IN_WORKERS = ("types",)
