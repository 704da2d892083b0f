"""The types that columns were declared with, where the engine stores them as wider ones.

A check keeps such a column within its type, and the name of the check records the type:

    age TINYINT UNSIGNED    becomes    age smallint CONSTRAINT "type tinyint unsigned of age" CHECK (age BETWEEN 0 ...)
    size ENUM('S', 'M')     becomes    size varchar CONSTRAINT "type enum of size" CHECK (size COLLATE "C" IN (...))

So the type is renamed, dropped and dumped with its column, and PostgreSQL can load it. ON UPDATE CURRENT_TIMESTAMP is
recorded in the same way, as in "type datetime on update of changed".
"""

import re
from typing import NamedTuple

from minidb.features.checks import Check
from minidb.features.conditionals.nodes import Coalesce
from minidb.features.conditionals.syntax import InList
from minidb.kernel.catalog.table import Relation, Table
from minidb.kernel.expressions.calls import AggregateCall
from minidb.kernel.expressions.nodes import Cast, Expression
from minidb.kernel.parser import ast
from minidb.kernel.planner.logical import Variable

CHECK_NAME = re.compile(r"type (.+?) of ")
ON_UPDATE = " on update"


class Declared(NamedTuple):
    """For a column that has no such check, the type is empty."""

    type: str = ""
    check: Check | None = None

    @property
    def is_unsigned(self) -> bool:
        return self.type.endswith("int unsigned") or self.type == "year"

    @property
    def members(self) -> list[str]:
        """The values of an ENUM or a SET, in their order."""
        match self.type, self.check and self.check.source:
            case "enum", InList(items=items):
                return [item.value for item in items if isinstance(item, ast.String)]
            case "set", ast.Operation(operands=(ast.Call(arguments=(_, ast.String(listed))), _)):
                return listed.split(",")
        return []

    @property
    def decimals(self) -> int | None:
        """The `d` of FLOAT(m, d) or DOUBLE(m, d)."""
        found = re.match(r"(?:float|double)\(\d+,(\d\d?)\)", self.type)
        return int(found[1]) if found else None


def declared_column(relation: Relation, position: int) -> Declared:
    for check in relation.constraints_of(Check) if isinstance(relation, Table) else ():
        found = CHECK_NAME.match(check.name)
        if found and [address.number for address in check.own_columns] == [relation.columns[position].number]:
            return Declared(found[1], check)
    return Declared()


def definition(value: Expression) -> Expression:
    """Follow a variable through views and subqueries, to the expression or the table's column that it stands for."""
    while isinstance(value, Variable) and isinstance(value.origin, Expression):
        value = value.origin
    return value


def chosen_from(value: Expression) -> Expression:
    """The same as `definition`, but it also looks inside MIN and MAX, which return one of their inputs."""
    found = definition(value)
    function = found.function if isinstance(found, AggregateCall) else None  # GROUPING has none
    if not function or function.name not in ("min", "max"):
        return found
    argument = found.arguments[0]
    while isinstance(argument, Cast):
        argument = argument.arguments[0]
    return argument


def declared(value: Expression) -> Declared:
    match definition(value):
        case Variable(origin=(relation, position)):
            return declared_column(relation, position)
        case Coalesce(arguments=parts):  # also the two sides of a UNION. Of ENUMs, they give plain text.
            first, *others = map(declared, parts)
            if not first.members and all(other.type == first.type for other in others):
                return first
    return Declared()
