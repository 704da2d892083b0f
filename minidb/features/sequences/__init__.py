"""Sequences, and the serial and identity columns that draw numbers from them.

    CREATE TABLE student (id serial, name text)

This makes a sequence called `student_id_seq`, and gives `id` the default `nextval('student_id_seq')`. An identity
column is the standard's form of the same thing, and it can also refuse values that a user gives.

Drawing a number is not part of the transaction. So no transaction waits for another to get a number, and the numbers
of a transaction that rolls back are never used.

The feature uses these extension points: the grammar, `Relation`, `ColumnProperty`, `apply_column_clause`,
`bind_relation`, `edit_catalog`, `add_binder`, ASSIGNMENT_HOOKS and ROW_ORDER_TESTS.
"""

NEEDS = (
    "alter",
    "defaults",
    "deparser",
    "dependencies",
    "scalar_functions",
    "session_functions",
    "system_views",
    "type_modifiers",
)
