"""Fragments: the pieces of SQL in a routine's body, in which a name may mean a variable.

Each use of a variable becomes a parameter. So the plan cache can keep one plan for every turn of a loop:

    UPDATE item SET price = price * rate WHERE id = r.id      runs as      ... price * $1 WHERE id = $2

Only the binder knows whether such a name is also a column. A `VariableName` therefore keeps both meanings until then.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from attrs import evolve, field, frozen

from minidb.features.create_table_as import CreateTableAs
from minidb.features.deparser.trees import map_nodes
from minidb.features.routines.grammar import CallProcedure
from minidb.features.row_values import Row
from minidb.kernel.binder.expressions import ExpressionBinder, add_binder
from minidb.kernel.binder.scope import SystemColumnError
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.types.base import SqlType, TypedValue


@frozen(eq=False)
class Variable:
    slot: int
    """Its place among the values of a frame."""
    name: str
    type: SqlType | None
    """None if it takes the type of each value that is assigned to it, as a `record` does."""
    is_constant: bool = False
    not_null: bool = False

    @property
    def may_be_row(self) -> bool:
        return self.type is None or bool(self.type.fields)


class Reference(NamedTuple):
    """A variable, or one field of it."""

    variable: Variable
    field: str | None = None

    def read(self, values: Sequence[TypedValue]) -> TypedValue:
        row = values[self.variable.slot]
        if self.field is None:
            return row
        position = self.position_in(row)
        return TypedValue(row.type.fields[position].type, None if row.value is None else row.value[position])

    def position_in(self, row: TypedValue) -> int:
        names, record = [each.name for each in row.type.fields], self.variable.name
        if not names:
            raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, f'record "{record}" is not assigned yet')
        if self.field not in names:
            raise SqlError(SqlState.UNDEFINED_COLUMN, f'record "{record}" has no field "{self.field}"')
        return names.index(self.field)


VariableNames: TypeAlias = Mapping[tuple[str, ...], Variable]
"""The variables that are in scope, by each of their names, such as `("n",)`, `("outer", "n")` and `("$1",)`."""


def find_reference(path: tuple[str, ...], names: VariableNames) -> Reference | None:
    if path in names:
        return Reference(names[path])
    row = names.get(path[:-1])
    return Reference(row, path[-1]) if row and row.may_be_row else None


@frozen
class VariableName(ast.ColumnName):
    reference: Reference = field(kw_only=True, eq=False)
    number: int = field(kw_only=True)
    """The number of its parameter."""
    on_conflict: str = field(kw_only=True)


class Fragment:
    """It belongs to one session, because it keeps plans."""

    def __init__(self, tree: ast.Statement, names: VariableNames, on_conflict: str) -> None:
        """`on_conflict` says what a name means if it is also a column: "use_column", "use_variable" or "error"."""
        self.tree = tree
        self._references: list[Reference] = []
        """What `$1`, `$2` and so on stand for. `_prepare` finds them."""
        self._prepared: Prepared | None = None
        self.formula: Any = None
        """Where `Frame.evaluate` keeps what it has compiled."""
        self._names = names
        self._on_conflict = on_conflict

    @classmethod
    def of_expression(cls, node: ast.Expression, names: VariableNames) -> "Fragment":
        select = ast.Select((ast.Target(node, span=node.span),), span=node.span)
        return cls(ast.Query(select, span=node.span), names, "error")

    def with_values(self, values: Sequence[TypedValue]) -> tuple[Prepared, list[TypedValue]]:
        """Given the values of a frame, return the statement to run and its parameters."""
        self._prepared = self._prepared or self._prepare(values)
        return self._prepared, [each.read(values) for each in self._references]

    def _prepare(self, values: Sequence[TypedValue]) -> Prepared:
        """This waits for the first run, because only the value of a record says what `r.*` stands for."""
        tree = self.tree
        if isinstance(tree, ast.Plannable | ast.Explain | CreateTableAs | CallProcedure):
            tree = map_nodes(tree, lambda node: self._with_stars_expanded(node, values))
            tree = map_nodes(tree, self._as_variable)
        return Prepared(tree)

    def _with_stars_expanded(self, node: ast.Node, values: Sequence[TypedValue]) -> ast.Node:
        def expanded(item: ast.Expression) -> list[ast.Expression]:
            if not isinstance(item, ast.Star) or (item.table,) not in self._names:
                return [item]
            fields = values[self._names[(str(item.table),)].slot].type.fields
            return [ast.ColumnName(each.name, item.table, span=item.span) for each in fields] or [item]

        match node:
            case ast.Select():
                targets = [evolve(old, expression=new) for old in node.targets for new in expanded(old.expression)]
                return evolve(node, targets=tuple(targets))
            case ast.Values():
                rows: Any = node.rows
                return evolve(node, rows=tuple(tuple(new for old in row for new in expanded(old)) for row in rows))
            case Row():
                return evolve(node, items=tuple(new for old in node.items for new in expanded(old)))
        return node

    def _as_variable(self, node: ast.Node) -> ast.Node:
        match node:
            case ast.Parameter() if (f"${node.number}",) not in self._names:
                raise SqlError(SqlState.UNDEFINED_PARAMETER, f"there is no parameter ${node.number}")
            case ast.Parameter():
                path: tuple[str, ...] = (f"${node.number}",)
            case ast.ColumnName():
                path = tuple(filter(None, [node.schema, node.table, node.name]))
            case ast.Star(table=str(table)):
                path = (table,)
            case _:
                return node

        reference = find_reference(path, self._names)
        if reference is None or (isinstance(node, ast.Star) and not reference.variable.may_be_row):
            return node
        if reference not in self._references:
            self._references.append(reference)
        number = self._references.index(reference) + 1
        return VariableName(
            *reversed(path), reference=reference, number=number, on_conflict=self._on_conflict, span=node.span
        )


_NO_COLUMN = SqlState.UNDEFINED_COLUMN, SqlState.UNDEFINED_TABLE, SqlState.FEATURE_NOT_SUPPORTED


@add_binder(VariableName)
def _bind_variable(node: VariableName, binder: ExpressionBinder) -> Expression:
    variable = binder.scope.parameters.bind(ast.Parameter(node.number, span=node.span))
    if node.on_conflict == "use_variable" or not (binder.scope.sources or binder.scope.outer):
        return variable
    try:
        column = binder.scope.column(node)
    except SqlError as error:
        if isinstance(error, SystemColumnError) or error.state not in _NO_COLUMN:
            raise
        return variable
    if node.on_conflict == "use_column":
        return column
    detail = "It could refer to either a PL/pgSQL variable or a table column."
    raise SqlError(SqlState.AMBIGUOUS_COLUMN, f'column reference "{node.name}" is ambiguous', detail=detail)
