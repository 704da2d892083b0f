"""PostgreSQL's grammar, for the statements that minidb has. `minidb.kernel.parser.rules` explains the notation."""

from types import ModuleType

from minidb.kernel.parser.grammar import (
    calls,
    commands,
    definitions,
    expressions,
    joins,
    names,
    queries,
    statements,
    types,
)
from minidb.kernel.parser.rules import Rule

RULES: list[Rule] = []
"""The kernel's rules, and then those of each feature."""


def add_rules(module: ModuleType) -> None:
    """Add the rules that a module defines, by themselves or in lists."""
    for value in vars(module).values():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, Rule) and item not in RULES:
                RULES.append(item)


for topic in statements, commands, definitions, queries, joins, expressions, calls, types, names:
    add_rules(topic)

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
