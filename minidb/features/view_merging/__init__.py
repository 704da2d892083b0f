"""View merging: the tables of a view, or of a subquery in FROM, join with the outer query's tables directly.

The binder gives such a query a Project of its own. This rule lifts that Project above the joins and filters around it:

    Join: ratio.id = safe.id                       Project: id, goals / games
      Project: id, goals / games          ->         Join: player.id = safe.id
        Scan player                                    Scan player
      Scan safe                                        Scan safe

That has two effects. The join search sees all the tables, so it can reorder them and use their indexes. And the
division is computed only for the rows that are left after the join, so it cannot fail for a row that nobody asked for.

The feature uses `add_rule` and `add_setting`.
"""
