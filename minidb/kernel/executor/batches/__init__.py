"""The batch executor: it runs a plan thousands of rows at a time. Read the row executor, in `../rows`, first.

Why is the row executor slow? To test `year = 3` on one row, it resumes a generator, builds a tuple and calls a few
functions. The comparison itself is one machine instruction, and the rest is the overhead of interpreting the plan.
A million rows pay that overhead a million times.

What do real engines do? Analytical engines, such as DuckDB and ClickHouse, use *vectorized execution*. They keep the
tree of operators, but each request returns a *batch* of rows, with one array for each column. The overhead is then
paid once for each batch, and the work is done by tight loops over arrays. In minidb those loops are NumPy's.

This is the plan for `SELECT name FROM student WHERE year = 3`, and the one batch that goes up through it:

    Project: name           name   Ada         Edsger       only now are two names fetched from the page
      |                                  ^
    Filter: year = 3        rows   0           2            one comparison of the whole array; nothing is copied
      |                                  ^
    Seq Scan on student     id     1     2     3            the arrays point into the page
                            name   Ada   Alan  Edsger
                            year   3     1     3

Three habits make this fast, and they explain most of the code in this folder.

1. Do not loop over rows in Python. Even a hash table takes a whole array of keys in one call.
2. Pass on the positions of rows, and copy a column only when it is read. This is called *late materialization*.
3. Lend batches out. A batch is valid only until the next is requested, so it can point at memory that will be reused.

A *streaming* operator, such as Filter, passes each batch on at once. A *blocking* operator, such as Sort, must read all
its input first. It *materializes* the rows, which means that it stores them in memory of its own.

Read the files in this order. The first two have twins of the same name in `../rows`.

    operators.py     Filter, Project, Limit and Values
    scans.py         SeqScan and IndexScan
    joins.py         NestedLoop, HashJoin and IndexJoin
    aggregate.py     HashAggregate, for GROUP BY and DISTINCT
    sort.py          Sort
    hashing.py       the hash tables behind joins and grouping
    subqueries.py    subqueries inside expressions
    project_set.py   functions that return many rows, such as generate_series
"""
