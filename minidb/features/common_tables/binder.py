"""Binding WITH and WITH RECURSIVE."""

from collections.abc import Callable, Sequence
from functools import partial, singledispatch
from itertools import compress
from typing import NoReturn

from attrs import evolve

from minidb.features.common_tables.grammar import CommonTable, WithClause
from minidb.features.common_tables.plan import RecursiveUnion, With
from minidb.features.repeat_limit import count_reading
from minidb.features.set_operations import SetOperation, SideCounts, aligned, bind_set_operation
from minidb.kernel.binder.scope import Bound, Scope, renamed
from minidb.kernel.binder.statements import BindRest, bind_leading_clause
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.batches.joins import JoinKind
from minidb.kernel.executor.operator import TableParameter
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.logical import Plan, SubqueryKind, Variable


@bind_leading_clause.register
def _bind_with(node: WithClause, bind_rest: BindRest, scope: Scope) -> Bound:
    """Each query sees those before it, and with RECURSIVE, itself and all the others."""
    tables = {table.name.text: table for table in node.tables}
    for table in node.tables:
        if tables[table.name.text] is not table:
            message = f'WITH query name "{table.name.text}" specified more than once'
            raise SqlError(SqlState.DUPLICATE_ALIAS, message, table.name.span)
    begun: set[str] = set()
    done: dict[str, tuple[Bound, type[With], TableParameter]] = {}  # each after those that it reads

    def bind(name: str) -> None:
        if name not in done:
            if name in begun:
                raise unsupported("mutual recursion between WITH items", tables[name].name.span)
            begun.add(name)
            inside = seeing(*(tables if node.recursive else done))
            done[name] = *bind_common_table(tables[name], inside, node.recursive), TableParameter(f"CTE Scan on {name}")

    def read(name: str) -> Bound:
        bind(name)
        definition, _, table_parameter = done[name]
        if definition.names is None:
            raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, f'WITH query "{name}" does not have a RETURNING clause')
        return _reading(definition, table_parameter)

    def seeing(*names: str) -> Scope:
        return evolve(scope, local_tables={**scope.local_tables, **{name: partial(read, name) for name in names}})

    for name in tables:
        bind(name)
    body = bind_rest(seeing(*tables))
    plan = body.plan
    for name, (definition, node_class, table_parameter) in reversed(done.items()):
        may_inline = not tables[name].materialized and definition.plan.volatility < Volatility.VOLATILE
        plan = node_class(plan, definition.plan, table_parameter, may_inline)
    return body._replace(plan=plan)


@singledispatch
def bind_common_table(table: CommonTable, scope: Scope, is_recursive: bool) -> tuple[Bound, type[With]]:
    """Extension point: bind a kind of item of WITH, and say which node joins it to the rest of the statement."""
    return (_bind_recursive if is_recursive else _bind_plain)(table, scope), With


def _reading(definition: Bound, table_parameter: TableParameter) -> Bound:
    columns = tuple(evolve(variable.fresh(), name=name) for name, variable in definition.columns)
    return Bound(logical.ParameterScan(columns, table_parameter), definition.names)


def _bind_plain(table: CommonTable, scope: Scope) -> Bound:
    return with_table_names(table, scope.query(table.query))


def with_table_names(table: CommonTable, bound: Bound) -> Bound:
    columns = renamed(bound.columns, table.columns, f'WITH query "{table.name.text}"')
    return bound._replace(names=[column.name for column in columns])


def _bind_recursive(table: CommonTable, scope: Scope) -> Bound:
    """`start UNION step`, where `step` may read the rows of the round before under the query's own name."""
    name, query = table.name.text, table.query

    def meaning(read: Callable[[], Bound], scope: Scope) -> Scope:
        inner = ast.find_clause(query.clauses, WithClause)
        is_hidden = inner and any(other.name == table.name for other in inner.tables)
        return scope if is_hidden else evolve(scope, local_tables={**scope.local_tables, name: read})

    union = query.body
    if not (isinstance(union, SetOperation) and union.operator == "union"):
        return _bind_plain(table, meaning(partial(_refuse, table, "unless it has the form start UNION step"), scope))
    table_parameter, readings = TableParameter(f"WorkTable Scan on {name}"), list[Bound]()

    def bind_union(scope: Scope) -> Bound:
        def read_last_round() -> Bound:
            readings.append(_reading(start, table_parameter))
            return readings[-1]

        too_early = partial(_refuse, table, "within its non-recursive term")
        start = with_table_names(table, meaning(too_early, scope).query(union.left))
        step = meaning(read_last_round, scope).query(union.right)
        if not readings:
            return bind_set_operation(union, start, step)
        if query.order_by or query.limit or query.offset:
            raise unsupported("ORDER BY, LIMIT or OFFSET in a recursive query", query.span)
        if len(readings) > 1:
            _refuse(table, "more than once")
        _check_step(table, step.plan, readings[0].plan)
        columns, (first, rest) = aligned(union, start._replace(as_written={}), step)
        _check_columns(table, start.plan.outputs, columns)
        return Bound(RecursiveUnion(columns, first, rest, table_parameter, not union.keeps_duplicates), start.names)

    own_with = ast.find_clause(query.clauses, WithClause)
    bound = bind_leading_clause(own_with, bind_union, scope) if own_with else bind_union(scope)
    if readings:
        return bound
    count_reading(query, scope)
    return _bind_plain(table, scope)  # a union that never reads itself is an ordinary query


def _check_columns(table: CommonTable, start: Sequence[Variable], union: Sequence[Variable]) -> None:
    """The step was bound to read the start's columns, so the union of the two may not change them."""
    for number, (given, overall) in enumerate(zip(start, union, strict=True), 1):
        column = f'recursive query "{table.name.text}" column {number}'
        if given.type != overall.type:
            message = f"{column} has type {given.type} in non-recursive term but type {overall.type} overall"
            hint = "Cast the output of the non-recursive term to the correct type."
            raise SqlError(SqlState.DATATYPE_MISMATCH, message, table.name.span, hint=hint)
        # A literal and a column can both have the default collation, although only the column knows which that is.
        are_default = all(each and each.is_default for each in (given.collation, overall.collation))
        if given.collation != overall.collation and not are_default:
            message = f"{column} has one collation in non-recursive term but another overall"
            hint = "Use the COLLATE clause to set the collation of the non-recursive term."
            raise SqlError(SqlState.COLLATION_MISMATCH, message, table.name.span, hint=hint)


def _check_step(table: CommonTable, step: Plan, reading: Plan) -> None:
    """A round sees only the rows of the round before, so nothing that needs all the rows may be done to them."""
    path = _path(step, reading)
    if not path:
        _refuse(table, "within a subquery")
    for node in path:
        match node:
            case SideCounts():
                if any(side in path for side in compress(node.child.children, node.needs_whole)):
                    _refuse(table, "within INTERSECT or EXCEPT")
            case logical.Aggregate(calls=(_, *_)):
                _refuse(table, "under an aggregate")
            case logical.Join() if node.kind is JoinKind.FULL or (node.kind is JoinKind.LEFT and node.right in path):
                _refuse(table, "within an outer join")
            case _ if any(each.kind is SubqueryKind.LEFT_LATERAL and each.plan in path for each in node.subqueries):
                _refuse(table, "within an outer join")


def _path(plan: Plan, goal: Plan) -> list[Plan]:
    """Return the nodes from `plan` down to `goal`. The way may lead into a LATERAL subquery, but into no other."""
    if plan is goal:
        return [plan]
    laterals = [each.plan for each in plan.subqueries if each.kind in (SubqueryKind.LATERAL, SubqueryKind.LEFT_LATERAL)]
    below = [node for child in (*plan.children, *laterals) for node in _path(child, goal)]
    return [plan, *below] if below else []


def _refuse(table: CommonTable, where: str) -> NoReturn:
    message = f'recursive reference to query "{table.name.text}" must not appear {where}'
    raise SqlError(SqlState.INVALID_RECURSION, message, table.name.span)
