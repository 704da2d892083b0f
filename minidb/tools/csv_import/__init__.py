r"""`\import`: a table from a CSV file as people really save it.

`decoding` turns the bytes into text, `sheet` finds the table in that, and `columns` gives each column a type. Each says
what it concluded, and stops where a file can be read in two ways. Only then does `command` run any SQL.
"""
