"""The kernel: a whole small database, which runs without any feature or tool.

Its packages are the stages that a statement goes through. Take `SELECT name FROM student WHERE id = 3`.

1. `parser` turns the text into a syntax tree. It knows the grammar, and nothing of what any name means.
2. `binder` looks up `student` and `name` in the `catalog`, and gives every expression one of the `types`.
3. `planner` chooses operators: here an index scan, and a projection above it.
4. `executor` runs them. Each operator pulls rows from the one below it.
5. `storage` holds the pages and B+trees, and `transactions` says which versions of a row the statement sees.
"""
