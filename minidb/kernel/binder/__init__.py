"""The binder turns a syntax tree into a logical plan.

The parser has checked only the form of a statement. The binder finds out what it means: which table and column each
name refers to, what type each value has, and which overload each operator calls. It reads the catalog, and no rows.

Follow `SELECT s.name, sum(price) FROM shop s JOIN item ON item.shop = s.id GROUP BY s.name`:

    statements.py    bind_statement      sees that it is a SELECT
    select.py        bind_select         runs the `STAGES`, one for each clause. FROM is the first.
    sources.py       bind_from_item      makes a Scan of each table, and a scope that has the columns of both
    expressions.py   ExpressionBinder    binds `item.shop = s.id`, the condition of the Join
    scope.py         Scope.column        finds the variables that `item.shop` and `s.id` mean
    coercion.py      call                chooses the `=` for their types
    coercion.py      coerce              adds a cast, if one of them has another type than that `=` takes
    select.py        bind_targets        binds the select list, and names its columns `name` and `sum`
    lifting.py       lift_aggregates     puts an Aggregate on the plan, and moves `sum(price)` into it
    select.py        compute_columns     puts a Project on top

Other statements also need these files:

    subqueries.py    a query that stands in an expression
    writes.py        INSERT, UPDATE and DELETE
    values.py        VALUES
"""
