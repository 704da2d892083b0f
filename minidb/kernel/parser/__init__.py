"""The parser turns SQL text into a syntax tree. It does not know which tables, types or functions exist.

Follow `SELECT s.name, sum(price) FROM shop s JOIN item ON item.shop = s.id GROUP BY s.name`. The function `parse`, in
parser.py, takes tokens from lexer.py, and calls a rule each time that it has read all of one. So the parts of a
statement are built before the whole:

    text                      rule                 in grammar/       builds, from ast.py
    s                         word                 names.py          Name
    s.name                    qualified_column     expressions.py    ColumnName
    sum(price)                call                 expressions.py    Call
    SELECT s.name, sum(...)   select_list          queries.py        a Select that has only its targets
    shop s                    FROM_TABLE           queries.py        FromTable
    item.shop = s.id          infix                expressions.py    Operation
    shop s JOIN item ON ...   join                 queries.py        Join
    FROM ... GROUP BY s.name  select_clauses       queries.py        a Select that has all but its targets
    all of it                 select               queries.py        a Query, whose Select has both halves

rules.py explains how a rule is written. You can change the grammar without reading the other files:

    keywords.py      The words that cannot be every kind of name.
    scripts.py       Finds where quotes, comments and statements end.
    lalr.py          Checks the grammar, and builds the tables that tell the parser which rule to apply.
    tables.py        Keeps those tables in a file between runs.
    literal_rows.py  A fast path for an INSERT of many rows (idea 5).
"""
