"""The deparser: it turns syntax trees and catalog objects back into SQL text.

Dumps, `\\d` and pg_catalog all need the text of a view, a default or a check. The catalog keeps the syntax tree of
each, and not the text that was typed, because the names in it may change later.

printer.py      Prints a syntax tree. A feature adds its own nodes through `node_text` and `body_text`.
trees.py        Checks that the printer loses no part of a tree.
stored.py       Prepares a tree for the catalog.
restating.py    Lets a feature restate its syntax in a view whose tables have changed.
definitions.py  Prints indexes, constraints and the names of objects.
collations.py   Prints collations and character sets.
steps.py        Prints whole objects, as the statements that make them again. A feature adds its own through `define`.
"""

NEEDS = ("bytea", "conditionals", "dates", "encodings", "mysql_collations")
