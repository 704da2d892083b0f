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
    operators     comparisons and conditions
    numbers, strings, dates, aggregates
"""

from minidb.tools.mysql.translation import aggregates, dates, numbers, operators, strings  # noqa: F401 - they register
from minidb.tools.mysql.translation.statements import translate, with_all_digits

__all__ = ["translate", "with_all_digits"]
