"""Bound expressions, which know their types and can evaluate themselves, and the functions that they call.

nodes         The tree: constants, columns, function calls and casts, and how a function is called. Start here.
conditional   AND and OR, which may skip an argument, and IN with a list of constants.
calls         Calls of aggregates and table functions, which become operators of the plan.
registry      The table of all functions, operators, aggregates and casts, and the decorators that fill it.
functions/    The kernel's own entries in that table.
trees         The walks that logical and physical plans share, and room on the stack for deep trees.
"""
