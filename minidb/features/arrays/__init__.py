"""The syntax of arrays: `ARRAY[1, 2]`, `ARRAY(query)`, `a[1]`, `a || b` and `x = ANY (a)`.

The binder spells each of these out as calls. The array types and their functions are in the feature pg_catalog, which
is their main user. `x = ANY (a)` matters to drivers too, because it lets one parameter hold a whole list.

The feature uses `add_binder`, `own_name` and `node_text`.
"""

NEEDS = ("comparisons", "deparser", "row_values", "strings")
