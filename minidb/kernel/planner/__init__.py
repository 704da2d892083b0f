"""The planner turns a logical plan, which says what to compute, into a physical plan of operators, which says how.

Start at `choose_operators` in physical.py. Take `SELECT name FROM student WHERE id = 1 + 2` as an example:

    from the binder             after the rules             the physical plan

    Project: name               Project: name               Project: name
      Filter: id = 1 + 2          Filter: id = 3              Index Scan using student_pkey
        Scan student                Scan student                Index Cond: id = 3

    logical.py      The nodes of a logical plan.
    rules.py        Rewrites that nearly always help: constant folding, predicate pushdown and column pruning.
    physical.py     Makes an operator for each node. Where there is a choice, it asks one of the next two.
    access.py       Chooses between a sequential scan and an index scan, by cost.
    join_order.py   Chooses the order of joins and the method of each, by cost.
    costs.py        Says what each operator costs, given the numbers of its rows.
    estimates.py    Estimates the numbers of rows from which the costs are computed.
    parallel.py     Adds a Gather, so that workers share the scan of a large table.
    collations.py   Decides where text must be compared by collation keys, and where its bytes will do (idea 2).
    conditions.py   Takes conditions apart, for all of the above.
"""
