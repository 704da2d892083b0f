"""PostgreSQL's grammar, for the statements that minidb has. `minidb.sql.rules` explains the notation."""

from minidb.sql.grammar import calls, commands, expressions, missing, names, queries, statements, types
from minidb.sql.rules import Rule

RULES = [
    value
    for topic in (statements, commands, queries, expressions, calls, types, names)
    for value in vars(topic).values()
    if isinstance(value, Rule)
] + [*missing.QUERIES, *missing.EXPRESSIONS, *missing.STATEMENTS]

PRECEDENCE = (
    "nonassoc SET ROLLUP CUBE",  # these lose every tie: `UPDATE t SET` has no alias, and `ROLLUP (` is no call
    "nonassoc CHAIN_END",
    "left OR",
    "left AND",
    "right NEGATION",
    "nonassoc IS ISNULL NOTNULL",
    "nonassoc < > = <= >= <>",
    "nonassoc BETWEEN IN LIKE ILIKE SIMILAR NOT",  # the NOT of NOT IN and NOT LIKE
    "nonassoc ESCAPE",
    "left OTHER_OPERATOR OPERATOR",
    "left + -",
    "left * / %",
    "left ^",
    "left AT",
    "left COLLATE",
    "right SIGN",
    "left [ ARRAY",
    "left ( )",
    "left ::",
)
"""From the loosest to the tightest. A production binds as its last token does, unless it has a `%prec`."""
