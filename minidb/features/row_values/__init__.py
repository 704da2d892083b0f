"""Row values: comparing several values at once, as in `(year, month) >= (2024, 6)` and `(a, b) IN (SELECT ...)`.

minidb has no type for rows. A row can stand only in a comparison, and the binder spells that out as comparisons of
single values. Rows are ordered as words are in a dictionary:

    (a, b) = (x, y)        becomes        a = x AND b = y
    (a, b) < (x, y)        becomes        a < x OR (a = x AND b < y)

The feature uses `add_binder` for its one kind of expression, and for the kernel's comparisons when they have a row.
"""

NEEDS = ("deparser",)
