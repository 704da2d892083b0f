"""From a syntax tree to operators, in three steps.

1. The `binder` package gives every name its meaning and every expression its type, and builds a `logical` plan.
2. The `rules` rewrite that plan, one after another.
3. `physical` picks an operator for each node. It asks `join_order` and `access` wherever there is a choice, and those
   go by `costs` and `estimates`. Last, `parallel` moves what it can into workers.
"""
