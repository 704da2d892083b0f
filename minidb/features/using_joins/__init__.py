"""Joins on the columns that have the same name on both sides: USING and NATURAL.

`a JOIN b USING (id)` is `a JOIN b ON a.id = b.id`, except that the two columns are merged into one. So `*` shows `id`
once, and a bare `id` is not ambiguous. `a NATURAL JOIN b` is USING with every name that the two sides share.

The feature adds a kind of FROM item with `bind_from_item`, `node_text` and `restate_join`.
"""

NEEDS = ("deparser",)
ON_DEMAND = True
