"""A routine, as the catalog keeps it, and how a name leads to one.

Several routines may share a name if their parameters have different types. They are *overloads* of that name. So the
name that a routine takes in the catalog includes those types, and `Catalog.users` finds all the overloads of a name.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

from attrs import evolve, field, frozen

from minidb.features.arrays.types import array_of
from minidb.features.dependencies.graph import Dependency, dependencies_of
from minidb.features.routines.grammar import RoutineName, TypeOfColumn
from minidb.features.whole_rows.types import row_type
from minidb.kernel.binder.expressions import bind_type
from minidb.kernel.catalog.namespace import PG_TEMP, SYSTEM_SCHEMAS, Namespace
from minidb.kernel.catalog.objects import TEMPORARY, Address, CatalogObject, FullName
from minidb.kernel.catalog.table import Relation
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.types.base import SqlType, TypedValue


class Default(NamedTuple):
    tree: ast.Expression
    bound: Expression


class Parameter(NamedTuple):
    mode: str
    name: str | None
    type: SqlType
    default: Default | None = None

    @property
    def is_input(self) -> bool:
        return self.mode in ("in", "inout")

    @property
    def is_output(self) -> bool:
        return self.mode != "in"


@frozen(eq=False, slots=False)
class Routine(CatalogObject):
    """A function, and the base class of the other kinds."""

    kind = "function"
    name_space = "routine"

    parameters: tuple[Parameter, ...]
    returns: SqlType
    language: str
    source: str = ""
    returns_set: bool = False
    options: Mapping[str, str] = field(factory=dict)
    """Those that were written, such as `{"volatility": "stable"}`."""
    settings: Mapping[str, str] = field(factory=dict)
    """The settings that have another value while it runs."""
    needs: frozenset[Address] = frozenset()
    """What its defaults use. As in PostgreSQL, what its body uses is not recorded."""

    @cached_property
    def volatility(self) -> str:
        return self.options.get("volatility", "volatile")

    @cached_property
    def is_strict(self) -> bool:
        return self.options.get("nulls") == "strict"

    @cached_property
    def is_security_definer(self) -> bool:
        return self.options.get("security") == "definer"

    @cached_property
    def inputs(self) -> list[Parameter]:
        return [each for each in self.parameters if each.is_input]

    @cached_property
    def outputs(self) -> list[Parameter]:
        return [each for each in self.parameters if each.is_output]

    @property
    def passed(self) -> Sequence[Parameter]:
        """The parameters for which a call has arguments."""
        return self.inputs

    @property
    def signature(self) -> list[tuple[int, int | None]]:
        return signature_of(each.type for each in self.inputs)

    @property
    def title(self) -> str:
        return f"{self.name}({','.join(each.type.name for each in self.inputs)})" if self.oid else self.name

    def arguments(self, values: Sequence[Any]) -> list[TypedValue]:
        """Given a value for each of `inputs`, return one for every parameter."""
        rest = iter(values)
        return [TypedValue(each.type, next(rest) if each.is_input else None) for each in self.parameters]

    @cached_property
    def needed_types(self) -> set[Address]:
        return type_addresses(self.returns, *(each.type for each in self.parameters))

    def as_of(self, names: Namespace) -> Self:
        """Return it with its types as they are now. A table may have gained a column, or an enum a label."""
        if not self.needed_types:
            return self
        parameters = tuple(each._replace(type=current_type(each.type, names)) for each in self.parameters)
        return evolve(self, parameters=parameters, returns=current_type(self.returns, names))

    def full_names(self) -> list[tuple[FullName, Address]]:
        return [((self.name_space, self.schema, f"{self.name}{self.signature}"), self.address)]

    def uses(self) -> set[Hashable]:
        return super().uses() | {(self.name_space, self.schema, self.name)}


class Procedure(Routine):
    kind = "procedure"

    @property
    def passed(self) -> Sequence[Parameter]:
        """CALL has an argument for an OUT parameter too, which says where its value goes."""
        return self.parameters


@dependencies_of.register
def _dependencies(routine: Routine) -> list[Dependency]:
    return [Dependency(routine.address, needed) for needed in routine.needs | routine.needed_types]


# Finding routines


def routine_with_oid(oid: int, names: Namespace) -> Routine:
    routine = names.catalog.objects.get(oid)
    if not isinstance(routine, Routine):
        if names.catalog_of(oid) is not names.catalog:
            raise unsupported("calling a function of another database")
        raise SqlError(SqlState.UNDEFINED_FUNCTION, "the function has been dropped")
    return routine.as_of(names)


def overloads(name: str, schema: str | None, names: Namespace) -> list[Routine]:
    """Return the routines of this name, in the order of the search path."""
    if schema and schema not in SYSTEM_SCHEMAS and not schema.startswith(TEMPORARY):
        names.schema(schema)  # for its error
    if schema and names.check_schema:
        names.check_schema(schema)
    schemas = [names.temporary_schema if schema == PG_TEMP else schema] if schema else names.search_path
    found = [each for place in schemas for each in names.catalog.users((Routine.name_space, place, name))]
    return [each.as_of(names) for each in found if isinstance(each, Routine) and not names.is_private(each.schema)]


def find_routine(node: RoutineName, kind: str, names: Namespace) -> Routine:
    """Find the routine that DROP or ALTER names. The `kind` "routine" stands for any."""
    found, written = overloads(node.name.name, node.name.schema, names), node.name.name
    if node.parameters is not None:
        types = [parameter_type(each.type, names) for each in node.parameters]
        inputs = [own for own, each in zip(types, node.parameters, strict=True) if each.mode != "out"]
        written += f"({', '.join(map(str, inputs))})"
        found = [
            each
            for each in found
            if each.signature == signature_of(inputs)
            or signature_of(it.type for it in each.passed) == signature_of(types)
        ][:1]
    elif kind != "routine":
        found = [each for each in found if (each.kind == "procedure") == (kind == "procedure")]
    if not found:
        raise SqlError(SqlState.UNDEFINED_FUNCTION, f"{kind} {written} does not exist", node.span)
    if len(found) > 1:
        hint = f"Specify the argument list to select the {kind} unambiguously."
        raise SqlError(SqlState.AMBIGUOUS_FUNCTION, f'{kind} name "{written}" is not unique', node.span, hint=hint)
    if kind not in (found[0].kind, "routine"):
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f"{written} is no {kind}", node.span, hint=f"Say {found[0].kind}.")
    return found[0]


def signature_of(types: Iterable[SqlType]) -> list[tuple[int, int | None]]:
    """Return what tells overloads apart. All row types share one oid, so their tables count too."""
    return [(each.oid, each.unmodified.catalog_oid) for each in types]


def parameter_type(node: ast.TypeName, names: Namespace) -> SqlType:
    """As in PostgreSQL, a parameter has no modifiers: `varchar(10)` is only `varchar`."""
    if node.name in ("anyelement", "anyarray", "anynonarray", "anyenum", "anycompatible"):
        raise unsupported("polymorphic routines", node.span)
    path = list(filter(None, [node.schema, node.name]))
    sql_type = column_type(path, names) if isinstance(node, TypeOfColumn) else bind_type(node, names)
    return sql_type if sql_type.domain else sql_type.unmodified


def column_type(path: Sequence[str], names: Namespace) -> SqlType:
    """Return what `table.column%TYPE` stands for."""
    if len(path) < 2:
        raise SqlError(SqlState.SYNTAX_ERROR, f'invalid type name "{path[0]}%TYPE"')
    relation = names.relation(path[-2], ".".join(path[:-2]) or None)
    return relation.columns[relation.position_of(path[-1])].type


# Types that depend on the catalog


def type_addresses(*types: SqlType) -> set[Address]:
    return {Address(each.catalog_oid) for each in types if each.catalog_oid}


def current_type(sql_type: SqlType, names: Namespace) -> SqlType:
    """The row type of a table follows the table's columns."""
    relation = names.by_oid(sql_type.catalog_oid) if sql_type.catalog_oid else None
    if not isinstance(relation, Relation):
        return sql_type
    return array_of(row_type(relation)) if sql_type.element else row_type(relation)
