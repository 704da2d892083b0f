r"""`\import`: a table from a CSV file as people really save it.

`decoding` turns the bytes into text, `sheet` finds the table in that, and `columns` gives each column a type. Each says
what it concluded, and stops where a file can be read in two ways. Only then does `command` run any SQL.
"""

from minidb.tools.repl.commands import Command, lazy

_run = lazy("minidb.tools.csv_import.command:import_csv")
IMPORT = Command(_run, "FILE [TABLE] [...]", "make a table from a CSV file", range(1, 12))
"""A front end adds this to the shell's commands."""
