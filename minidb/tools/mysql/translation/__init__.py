"""Gives a statement MariaDB's meaning, or refuses it. Nothing falls through to PostgreSQL's meaning.

The work has two steps. The first rewrites the syntax tree, and knows no types:

    SELECT a / 2 FROM t ORDER BY b    becomes    SELECT mysql_divide(a, 2) FROM t ORDER BY b NULLS FIRST

    expressions   the list of what an expression may contain
    clauses       aliases in HAVING, and the order that GROUP BY implies
    statements    finds every expression of a statement

The second step runs in the binder, where the types are known. Each `mysql_` name is a special form, which converts its
arguments as MariaDB would and then calls one of the engine's operators or a Python function. So `id = 5` ends as the
engine's own `=`, and can use an index. A view or a check keeps the names, and so has one meaning on both ports.

    literals      numbers and dates, read from text and written as text
    conversions   from one kind of value to another
    declared      finds how a column was declared, as UNSIGNED or as an ENUM
    results       ORDER BY and UNION, which depend on the types of result columns
    operators     comparisons and conditions
    numbers, strings, sets, dates, aggregates

Importing this package loads only the second step, which every port needs in order to read such a view. The first step
imports the syntax of features such as windows and rollup, and minidb must run without those.
"""

from minidb.tools.mysql.translation import aggregates, dates, numbers, operators, sets, strings  # noqa: F401
