"""Binding ON CONFLICT, and turning its logical node into an operator."""

from attrs import evolve, frozen

from minidb.features.expression_indexes.index import ExpressionIndex
from minidb.features.expression_indexes.paths import is_described
from minidb.features.upsert.grammar import OnConflict
from minidb.features.upsert.operator import Upsert
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.guard import Guard
from minidb.kernel.binder.scope import Bound, Scope, Source, table_columns
from minidb.kernel.binder.writes import Write, bind_assignments, bind_write_clause
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.physical import Planned, Planner, make_operator


@frozen(eq=False, slots=False)
class UpsertPlan(logical.Modify):
    """The logical node. All but `arbiters` is for DO UPDATE."""

    arbiters: tuple[Index, ...] = ()
    inputs: tuple[logical.Variable, ...] = ()
    """What `new_row` and `condition` read: the columns of the existing row, and then those of the excluded row."""
    new_row: tuple[Expression, ...] | None = None
    condition: Expression | None = None
    assigned: frozenset[str] = frozenset()


@bind_write_clause.register
def bind_on_conflict(clause: OnConflict, write: Write, bound: Bound) -> Bound:
    table = write.target.table
    if write.target.relation is not table or not isinstance(table, Table):
        raise unsupported("ON CONFLICT through a view", clause.span)
    assert isinstance(bound.plan, logical.Modify)
    arbiters = _arbiters(clause, write)
    if not all(index.is_immediate for index in arbiters):
        message = "ON CONFLICT does not support deferrable unique constraints as arbiters"
        raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, message, clause.span)
    if write.scope.names.role and (clause.keys or clause.constraint):  # a conflict tells what these columns hold
        positions = [position for index in arbiters for position in index.positions]
        Guard.installed.require_readable(table, positions, write.scope.names)
    plan = UpsertPlan(bound.plan.child, table, deletes=False, inserts=True, arbiters=tuple(arbiters))
    if not clause.assignments:
        return Bound(plan, None)

    existing, excluded = table_columns(table, f"{table.name}."), table_columns(table, "excluded.")
    inputs = tuple(column.variable for column in existing + excluded)
    scope = write.scope.with_sources(write.target.source(inputs), write.target.readable(Source("excluded", excluded)))
    update = evolve(write, old=dict(existing))
    bind_assignments(clause.assignments, update, scope)
    new_row = tuple((update.old | update.new).values())
    condition = ExpressionBinder(scope, "WHERE").condition(clause.where) if clause.where else None
    plan = evolve(plan, inputs=inputs, new_row=new_row, condition=condition, assigned=frozenset(update.new))
    return Bound(plan, None)


def _arbiters(clause: OnConflict, write: Write) -> list[Index]:
    """Return the unique indexes whose conflicts the clause handles."""
    table, alias = write.target.table, write.target.item.alias
    if name := clause.constraint:
        if name.text not in table.named_constraints:
            message = f'constraint "{name.text}" for table "{table.name}" does not exist'
            raise SqlError(SqlState.UNDEFINED_OBJECT, message, name.span)
        if not isinstance(named := table.named_constraints[name.text], Index):
            raise SqlError(SqlState.WRONG_OBJECT_TYPE, "constraint in ON CONFLICT clause has no associated index")
        return [named]
    unique = [index for index in table.indexes if index.unique]
    if not clause.keys:
        return unique

    scope = Scope(write.scope.names).with_sources(Source(alias.name if alias else table.name, table_columns(table)))
    for key in clause.keys:
        if isinstance(key.expression, ast.Collate) or getattr(key, "operator_class", None):
            raise unsupported("a collation or an operator class in ON CONFLICT", key.span)
        if key.descending or key.nulls_first is not None:
            raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, "an order is not allowed in ON CONFLICT", key.span)
        ExpressionBinder(scope, "index expressions").bind(key.expression)  # for its errors
    if indexes := [index for index in unique if _is_arbiter(index, clause, table, scope)]:
        return indexes
    message = "there is no unique constraint matching the ON CONFLICT specification"
    raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message, clause.span)


def _is_arbiter(index: Index, clause: OnConflict, table: Table, scope: Scope) -> bool:
    if isinstance(index, ExpressionIndex):
        return is_described(index, [key.expression for key in clause.keys], clause.predicate, scope)
    given = {key.expression.name if isinstance(key.expression, ast.ColumnName) else None for key in clause.keys}
    return given == {table.columns[position].name for position in index.positions}


@make_operator.register
def plan_upsert(plan: UpsertPlan, planner: Planner) -> Planned:
    proposed = planner.choose_exact(plan.child)
    new_row = None if plan.new_row is None else planner.place_all(plan.new_row, plan.inputs, plan)
    conditions = planner.place_all([plan.condition] if plan.condition else [], plan.inputs, plan)
    return Planned(Upsert(proposed, plan.table, plan.arbiters, new_row, conditions, plan.assigned), plan.outputs)
