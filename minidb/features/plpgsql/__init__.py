"""PL/pgSQL: a language with variables, conditions and loops, whose expressions and queries are SQL.

    DECLARE total int := 0;
    BEGIN
        FOR i IN 1..n LOOP total := total + i; END LOOP;
        RETURN total;
    END

The language only decides what runs next. Every piece of SQL in a body, such as `total + i`, is a `Fragment` of the
feature `routines`, which the ordinary parser, binder and executor handle.

tokens.py        Reads the tokens of a body, and finds where a piece of SQL ends.
declarations.py  Parses DECLARE, and keeps track of which variables are in scope.
parser.py        Parses the statements, by recursive descent. The result is a tree.
statements.py    The statements, each of which can run itself. loops.py, queries.py and messages.py have more.
activation.py    Holds the state of a call.
language.py      Adds the language to `LANGUAGES`.
"""

NEEDS = ("arrays", "deparser", "routines", "whole_rows")
ON_DEMAND = True
