"""Binding FOR UPDATE and its kin: a LockRows goes just under the LIMIT, and each row brings its ids up to it."""

from collections.abc import Mapping, Sequence

from attrs import evolve

from minidb.kernel.binder.scope import Source
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.joins.join import JoinKind
from minidb.kernel.executor.lock_rows import Locked
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.logical import Plan, Scan, passed_on
from minidb.kernel.transactions.locks import RowLock

_PATIENCE = ("wait", "skip locked", "nowait")


def bind_locks(plan: Plan, query: ast.Query, sources: Sequence[Source]) -> Plan:
    """Where several clauses name one table, the strongest and the least patient count."""
    select, first = query.body, query.locks[0]
    if not isinstance(select, ast.Select) or select.distinct or select.distinct_on or query.with_ties:
        raise _not_allowed(first, "DISTINCT, WITH TIES, VALUES or a set operation")
    clauses: dict[Plan, list[ast.Locking]] = {}
    for clause in query.locks:
        for source in [_named(name, sources, clause) for name in clause.tables] or sources:
            for node in source.plan.walk() if source.plan else ():
                clauses.setdefault(node, []).append(clause)

    def under_limit(node: Plan, is_limited: bool) -> Plan:
        if is_limited and isinstance(node, logical.Project | logical.Limit):
            return evolve(node, child=under_limit(node.child, not isinstance(node, logical.Limit)))
        node, tables = _with_ids(node, clauses, first)
        return logical.LockRows(node, tables, one_by_one=bool(query.limit)) if tables else node

    return logical.Project(under_limit(plan, bool(query.limit or query.offset)), passed_on(plan.outputs))


def locking_lazily(plan: Plan) -> Plan:
    """For a reader that may stop early: a subquery's FOR UPDATE then takes no row before it is asked for."""
    match plan:
        case logical.LockRows():
            return evolve(plan, one_by_one=True)
        case logical.Project() | logical.Filter() | logical.Limit():
            return plan.map_children(locking_lazily)
    return plan


def _named(name: ast.Name, sources: Sequence[Source], clause: ast.Locking) -> Source:
    if found := next((source for source in sources if source.name == name.text), None):
        return found
    message = f'relation "{name.text}" in FOR {clause.mode.upper()} clause not found in FROM clause'
    raise SqlError(SqlState.UNDEFINED_TABLE, message, name.span)


def _with_ids(
    plan: Plan, clauses: Mapping[Plan, list[ast.Locking]], place: ast.Locking
) -> tuple[Plan, tuple[Locked, ...]]:
    """The same plan, with the ctid of each table to lock among its outputs."""
    match plan:
        case Scan() if plan in clauses:
            mode = max(RowLock[clause.mode.upper().replace(" ", "_")] for clause in clauses[plan])
            if_held = max((clause.if_held for clause in clauses[plan]), key=_PATIENCE.index)
            scan = plan.with_system_columns()
            return scan, (scan.locked(mode)._replace(if_held=if_held),)
        case logical.Join():
            (left, in_left), (right, in_right) = (_with_ids(side, clauses, place) for side in (plan.left, plan.right))
            if (in_right and plan.kind.keeps_left) or (in_left and plan.kind is JoinKind.FULL):
                raise _not_allowed(place, "the nullable side of an outer join")
            return evolve(plan, left=left, right=right), in_left + in_right
        case logical.Aggregate() | logical.Window() | logical.Append() if not clauses.keys().isdisjoint(plan.walk()):
            raise _not_allowed(place, "grouping, window functions or a set operation")
        case logical.Unary():
            child, tables = _with_ids(plan.child, clauses, place)
            if isinstance(plan, logical.Project):
                ids = [locked.expression for locked in tables if locked.expression not in plan.outputs]
                return logical.Project(child, plan.columns + passed_on(logical.variables_in(ids))), tables
            return evolve(plan, child=child), tables
    return plan, ()


def _not_allowed(clause: ast.Locking, what: str) -> SqlError:
    return SqlError(
        SqlState.FEATURE_NOT_SUPPORTED, f"FOR {clause.mode.upper()} is not allowed with {what}", clause.span
    )
