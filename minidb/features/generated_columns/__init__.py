"""Generated columns: a column whose value is always computed from the other columns of its row.

    CREATE TABLE item (price numeric, amount int, total numeric GENERATED ALWAYS AS (price * amount) STORED)

The value is stored, so reading and indexing it cost the same as for any column. The feature only binds the expression,
and puts it in `TableColumn.generated`. The kernel's `Writer` computes it for each new version, whatever has caused the
write. The expression must be immutable, or the stored value would not stay true.

The feature uses `apply_column_clause`, `ColumnProperty`, `ASSIGNMENT_HOOKS`, `AFTER_CHANGE` and `BEFORE_COLUMN_CHANGE`.
"""

NEEDS = ("alter", "checks", "defaults", "deparser", "dependencies", "sequences")
ON_DEMAND = True
