"""SELECT ... FOR UPDATE, and the three weaker row locks.

A plain SELECT reads a snapshot and locks nothing. With FOR UPDATE it locks each row that it returns, just as UPDATE
would, so no other transaction can change the row until this one ends. The kernel has the LockRows operator, because
UPDATE and DELETE need it. This feature adds only the clause, and a last stage that puts a LockRows into the plan:

    Limit 1                  LockRows goes below the Limit, so a row that is skipped does not count.
      LockRows job
        Sort                 Each node in between passes the ctid of the row upward.
          Scan job

It uses `add_stage`, `node_text` and `restate_clause`.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

from attrs import evolve

from minidb.features.deparser.printer import join_words, node_text
from minidb.features.deparser.restating import QueryHistory, restate_clause
from minidb.kernel.binder.scope import Source
from minidb.kernel.binder.select import SelectState, add_stage, finish_columns
from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.executor.batches.joins import JoinKind
from minidb.kernel.executor.lock_rows import LockedTable
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.grammar.queries import Ending, with_ending
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.parser.rules import phrase, rule
from minidb.kernel.planner import logical
from minidb.kernel.planner.logical import Plan, Scan, Subquery, SubqueryKind, passed_on
from minidb.kernel.records import syntax_node
from minidb.kernel.transactions.locks import RowLock

NEEDS = ("deparser",)


# The syntax of FOR UPDATE, which may come before or after LIMIT, and how a view's definition shows it.


LockMode = Literal["update", "no key update", "share", "key share"]
WaitPolicy = Literal["wait", "nowait", "skip locked"]


@syntax_node
class Locking(ast.Clause):
    mode: LockMode
    tables: Names = ()
    """The names after OF. If there are none, the clause locks the rows of every table in FROM."""
    if_held: WaitPolicy = "wait"

    locks_rows = True


LOCK_WORDS = phrase("lock_mode: (@UPDATE | @NO @KEY @UPDATE | [@KEY] @SHARE)", "if_held: (@NOWAIT | @SKIP @LOCKED)")


@rule("limits: (range locks | locks [range])")
def limits_and_locks(span: Span, first: Ending, second: Ending | None) -> Ending:
    return with_ending(first, second)


@rule("locks: (locking... | FOR READ ONLY)")
def locks(span: Span, clauses: tuple[Locking, ...]) -> Ending:
    return Ending(clauses=clauses)


@rule("locking: FOR lock_mode [OF name,...] [if_held]")
def locking(span: Span, mode: LockMode, tables: Names, if_held: WaitPolicy | None) -> Locking:
    return Locking(mode, tables, if_held or "wait", span=span)


@node_text.register
def _locking_text(clause: Locking) -> str:
    tables = ", ".join(quote_identifier(name.text) for name in clause.tables)
    policy = "" if clause.if_held == "wait" else clause.if_held.upper()
    return join_words("FOR", clause.mode.upper(), tables and f"OF {tables}", policy)


@restate_clause.register
def _follow_renamed_tables(clause: Locking, query: ast.Query, history: QueryHistory) -> Locking:
    """A table after OF may have been renamed since the view was made."""
    assert isinstance(query.body, ast.Select)
    labels = history.new_labels(query.body.source)
    return evolve(clause, tables=tuple(evolve(name, text=labels.get(name.text, name.text)) for name in clause.tables))


# Binding FOR UPDATE. A LockRows goes just below the Limit, and each table's ctid is passed up to it.


_COMBINING = "grouping, DISTINCT, window functions, WITH TIES, VALUES or a set operation"
_STREAMING = (logical.Project, logical.Filter, logical.Limit, logical.LockRows)
"""The nodes that read a row only when they are asked for one."""
_WAIT_POLICIES = ("wait", "skip locked", "nowait")
"""Where several clauses name one table, the policy that is last in this list counts, and so does the strongest lock."""


@add_stage(after=finish_columns, when=(Locking, logical.Unary))
def lock_rows(state: SelectState) -> None:
    """A SELECT without the clause may still take locks, if it reads a subquery or a view that has it."""
    clauses = [clause for clause in state.query.clauses if isinstance(clause, Locking)]
    if clauses:
        state.plan = _with_locks(state, clauses)
    outer = state.scope.outer
    if state.query.limit:
        state.plan = _locking_lazily(state.plan, _STREAMING)
    elif outer and isinstance(outer.expression, ast.Exists):  # it drops sorting and grouping from its plan
        state.plan = _locking_lazily(state.plan, (*_STREAMING, logical.Sort, logical.Aggregate))


def _with_locks(state: SelectState, clauses: Sequence[Locking]) -> Plan:
    query, sources = state.query, state.scope.sources
    if not isinstance(query.body, ast.Select) or _combines_rows(state):
        raise _not_allowed(clauses[0], _COMBINING)
    locked: dict[Plan, list[Locking]] = {}
    for clause in clauses:
        for source in [_named(name, sources, clause) for name in clause.tables] or sources:
            for node in source.plan.walk_with_subqueries() if source.plan else ():
                locked.setdefault(node, []).append(clause)

    def under_limit(node: Plan, has_limit: bool) -> Plan:
        if has_limit and isinstance(node, logical.Project | logical.Limit):
            return evolve(node, child=under_limit(node.child, not isinstance(node, logical.Limit)))
        node, tables = _with_ids(node, locked, clauses[0])
        return logical.LockRows(node, tables) if tables else node

    plan = under_limit(state.plan, bool(query.limit or query.offset))
    return logical.Project(plan, passed_on(state.plan.outputs))


def _combines_rows(state: SelectState) -> bool:
    """Whether a row of the result may stand for several rows of FROM, or depend on them."""
    sources = [source.plan for source in state.scope.sources]
    node = state.plan
    while isinstance(node, logical.Unary) and node not in sources:
        if node.combines_rows:
            return True
        node = node.child
    return False


def _locking_lazily(plan: Plan, through: tuple[type[logical.Unary], ...]) -> Plan:
    """LIMIT and EXISTS may stop reading early, so below them a row must not be locked until it is asked for."""
    if not isinstance(plan, through):
        return plan
    child = _locking_lazily(plan.child, through)
    if isinstance(plan, logical.LockRows):
        return evolve(plan, child=child, one_by_one=True)
    return plan if child is plan.child else evolve(plan, child=child)


def _named(name: ast.Name, sources: Sequence[Source], clause: Locking) -> Source:
    if found := next((source for source in sources if source.name == name.text), None):
        return found
    message = f'relation "{name.text}" in FOR {clause.mode.upper()} clause not found in FROM clause'
    raise SqlError(SqlState.UNDEFINED_TABLE, message, name.span)


def _with_ids(
    plan: Plan, clauses: Mapping[Plan, list[Locking]], place: Locking
) -> tuple[Plan, tuple[LockedTable, ...]]:
    """The same plan, with the ctid of each table to lock among its outputs."""
    match plan:
        case Scan() if plan in clauses:
            mode = max(RowLock[clause.mode.upper().replace(" ", "_")] for clause in clauses[plan])
            if_held = max((clause.if_held for clause in clauses[plan]), key=_WAIT_POLICIES.index)
            scan = plan.with_system_columns()
            return scan, (scan.locked(mode)._replace(if_held=if_held),)
        case logical.Join():
            (left, in_left), (right, in_right) = (_with_ids(side, clauses, place) for side in (plan.left, plan.right))
            if (in_right and plan.kind.keeps_left) or (in_left and plan.kind is JoinKind.FULL):
                raise _not_allowed(place, "the nullable side of an outer join")
            return evolve(plan, left=left, right=right), in_left + in_right
        case logical.Unary(combines_rows=True) | logical.Source() if not clauses.keys().isdisjoint(_nodes_below(plan)):
            raise _not_allowed(place, _COMBINING)
        case logical.Unary():
            child, tables = _with_ids(plan.child, clauses, place)
            if isinstance(plan, logical.Project):
                ids = [locked.expression for locked in tables if locked.expression not in plan.outputs]
                return logical.Project(child, plan.columns + passed_on(logical.variables_in(ids))), tables
            plan = plan.map_expressions(lambda expression: _locking_inside(expression, clauses, place))
            return evolve(plan, child=child), tables
    return plan, ()


def _locking_inside(lateral: Expression, clauses: Mapping[Plan, list[Locking]], place: Locking) -> Expression:
    """A LATERAL subquery has a plan of its own, so it gets its own LockRows."""
    if not isinstance(lateral, Subquery) or lateral.kind not in (SubqueryKind.LATERAL, SubqueryKind.LEFT_LATERAL):
        return lateral
    rows, tables = _with_ids(lateral.plan, clauses, place)
    if tables and lateral.kind is SubqueryKind.LEFT_LATERAL:
        raise _not_allowed(place, "the nullable side of an outer join")
    locked = logical.LockRows(rows, tables) if tables else rows
    return evolve(lateral, plan=logical.Project(locked, passed_on(lateral.plan.outputs)))


def _nodes_below(plan: Plan) -> list[Plan]:
    return [node for child in plan.children for node in child.walk()]


def _not_allowed(clause: Locking, what: str) -> SqlError:
    return SqlError(
        SqlState.FEATURE_NOT_SUPPORTED, f"FOR {clause.mode.upper()} is not allowed with {what}", clause.span
    )
