"""CHECK constraints: a condition that no row of a table may make false.

The catalog keeps the condition twice. The bound expression runs for each new row. The syntax tree is printed in dumps,
and is bound again when ALTER TABLE moves or changes a column.
"""

NEEDS = ("alter", "deparser")
