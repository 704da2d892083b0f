"""DEFAULT: the value that a column gets when an INSERT gives none.

The bound expression goes into `TableColumn.default`. The syntax tree is kept beside it as a column property, to be
printed in dumps.
"""

NEEDS = ("alter", "deparser", "dependencies")
