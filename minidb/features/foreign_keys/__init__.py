"""Foreign keys: each row of a child table must have a matching row in its parent table."""

NEEDS = ("alter", "deparser")
