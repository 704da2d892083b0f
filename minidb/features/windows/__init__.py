"""Window functions: `sum(x) OVER (PARTITION BY a ORDER BY b)`.

An aggregate turns a group of rows into one row. A window function keeps every row, and gives each a value that is
computed from the rows near it, such as its rank or a running total. The plan sorts the rows by `a, b`, and a WindowAgg
then adds a column for each call.

    grammar.py     the syntax of OVER and of the WINDOW clause
    binder.py      binds a call, and lifts it into a plan node in a stage that comes after HAVING
    calls.py       the bound call
    operator.py    the operator and its plan node
    frames.py      finds the rows that each row can see
    functions.py   row_number, rank, lag and the others

The feature uses `add_binder`, `own_name`, `add_stage`, the printer's points and the planner's.
"""

NEEDS = ("dates", "deparser", "numeric", "scalar_functions")
IN_WORKERS = ("functions",)
ON_DEMAND = True
