"""WITH ORDINALITY: number the rows that a function in FROM returns.

    SELECT * FROM generate_series(10, 30, 10) WITH ORDINALITY        gives (10, 1), (20, 2) and (30, 3)

The feature adds a kind of FROM item with `bind_from_item` and `node_text`, and a plan node with `make_operator`.
"""

NEEDS = ("deparser",)
ON_DEMAND = True
