"""PostgreSQL's grammar, for the statements that minidb has. `minidb.kernel.parser.rules` explains the notation."""

from minidb.features.alter import grammar as alterations
from minidb.features.cursors import grammar as cursors
from minidb.features.locales import grammar as collations
from minidb.features.unsupported import grammar as missing
from minidb.features.windows import grammar as windows
from minidb.kernel.parser.grammar import (
    calls,
    columns,
    commands,
    definitions,
    expressions,
    joins,
    names,
    queries,
    statements,
    subqueries,
    types,
)
from minidb.kernel.parser.rules import Rule

STATEMENT_TOPICS = (statements, commands, cursors, definitions, alterations, columns, collations)
QUERY_TOPICS = (queries, joins, subqueries, windows, expressions, calls, types, names)

RULES = [
    value for topic in STATEMENT_TOPICS + QUERY_TOPICS for value in vars(topic).values() if isinstance(value, Rule)
] + [*missing.QUERIES, *missing.EXPRESSIONS, *missing.STATEMENTS, *missing.DEFINITIONS]

PRECEDENCE = (
    "nonassoc SET ROLLUP CUBE UNBOUNDED",  # these lose every tie: `UPDATE t SET` has no alias, `ROLLUP (` is no call
    "nonassoc NATIONAL",
    "nonassoc CHARACTER",  # after DEFAULT, NATIONAL CHARACTER is a type, and not a column before CHARACTER SET
    "left UNION EXCEPT",
    "left INTERSECT",
    "nonassoc CHAIN_END",
    "left OR",
    "left AND",
    "right NEGATION",
    "nonassoc IS ISNULL NOTNULL",
    "nonassoc < > = <= >= <>",
    "nonassoc BETWEEN IN LIKE ILIKE SIMILAR NOT",  # the NOT of NOT IN and NOT LIKE
    "nonassoc ESCAPE",
    "right PARTITION ROWS RANGE GROUPS PRECEDING FOLLOWING",  # in a window, these are keywords if they can be
    "left OTHER_OPERATOR OPERATOR",
    "left + -",
    "left * / %",
    "left ^",
    "left AT",
    "left COLLATE",
    "right SIGN",
    "left [ ARRAY",
    "left ( ) ]",
    "left ::",
    "left JOIN CROSS NATURAL INNER LEFT RIGHT FULL",
)
"""From the loosest to the tightest. A production binds as its last token does, unless it has a `%prec`."""
