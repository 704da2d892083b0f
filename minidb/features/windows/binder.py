"""Binding calls with OVER, and lifting them into plan nodes that each sit on a sort."""

from collections.abc import Callable, Hashable, Mapping, Sequence

from attrs import astuple, evolve

from minidb.features.dates.intervals import INTERVAL
from minidb.features.numeric.type import NUMERIC
from minidb.features.scalar_functions.special_forms import DERIVED_AGGREGATES
from minidb.features.windows.calls import EVERY_ROW, Edge, Frame, Over, WindowCall, WindowFunction
from minidb.features.windows.grammar import CallOver, FrameEdge, WindowClause, WindowDefinition
from minidb.features.windows.operator import Window
from minidb.kernel.binder.coercion import (
    CALL_HOOKS,
    argument_of,
    call,
    can_coerce,
    coerce,
    common_type,
    unknown_as_text,
)
from minidb.kernel.binder.expressions import ExpressionBinder, add_binder
from minidb.kernel.binder.lifting import call_key, contains, define, refuse, stand_in
from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.select import SelectState, add_stage, bind_group_by, filter_groups, own_name
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.calls import AggregateCall, Direction, TableCall
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.expressions.registry import ANY, OVERLOADS, Aggregate, Signature
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.integers import BIGINT
from minidb.kernel.types.text import UNKNOWN

Bind = Callable[[ast.Expression], Expression]


@add_stage(after=bind_group_by, when=(WindowClause, WindowCall))
def check_windows(state: SelectState) -> None:
    """Windows are computed after the groups, so neither a key nor an aggregate can use one."""
    if state.select.clauses:
        _named_windows(state.select)  # the clause must be valid even if no call uses it
    if state.is_grouped:
        refuse(WindowCall, state.group_keys, SqlState.WINDOWING_ERROR, "window functions are not allowed in GROUP BY")
        aggregates = [node for value in state.expressions for node in value.walk() if isinstance(node, AggregateCall)]
        refuse(WindowCall, aggregates, SqlState.GROUPING_ERROR, "an aggregate cannot contain window function calls")


@add_stage(after=filter_groups, when=(WindowCall,))
def compute_windows(state: SelectState) -> None:
    if contains(state.expressions, WindowCall):
        state.lift(_lift_windows)


@own_name.register
def _function_name(node: CallOver, scope: Scope) -> str:
    return node.call.name


def _named_windows(select: ast.Select) -> Mapping[str, WindowDefinition]:
    """The WINDOW clause. Each window may build on an earlier one."""
    named: dict[str, WindowDefinition] = {}
    clause = ast.find_clause(select.clauses, WindowClause)
    for name, window in clause.windows if clause else ():
        if name.text in named:
            raise SqlError(SqlState.WINDOWING_ERROR, f'window "{name.text}" is already defined', name.span)
        named[name.text] = _spelled_out(window, named)
    return named


def _spelled_out(window: WindowDefinition | ast.Name, named: Mapping[str, WindowDefinition]) -> WindowDefinition:
    """The window with whatever it inherits. `OVER w` is `w` itself, while `OVER (w)` may not take its frame."""
    if isinstance(window, ast.Name):
        if window.text not in named:
            raise SqlError(SqlState.UNDEFINED_OBJECT, f'window "{window.text}" does not exist', window.span)
        return named[window.text]
    _refuse_windows(window, "window functions are not allowed in window definitions")
    if not window.base:
        return window
    base, name = _spelled_out(window.base, named), f'window "{window.base.text}"'
    for is_wrong, message in (
        (window.partition_by, f"cannot override PARTITION BY clause of {name}"),
        (window.order_by and base.order_by, f"cannot override ORDER BY clause of {name}"),
        (base.frame, f"cannot copy {name} because it has a frame clause"),
    ):
        if is_wrong:
            raise SqlError(SqlState.WINDOWING_ERROR, message, window.span)
    return evolve(base, order_by=window.order_by or base.order_by, frame=window.frame)


def _refuse_windows(syntax: object, message: str) -> None:
    """This looks at the syntax, since binding a window that mentions itself would never end."""
    if isinstance(syntax, CallOver):
        raise SqlError(SqlState.WINDOWING_ERROR, message, syntax.span)
    if isinstance(syntax, tuple | ast.Node) and not isinstance(syntax, ast.Query):
        for part in syntax if isinstance(syntax, tuple) else astuple(syntax, recurse=False):
            _refuse_windows(part, message)


@add_binder(CallOver)
def _bind_window_call(syntax: CallOver, binder: ExpressionBinder) -> Expression:
    if binder.select is None:
        raise SqlError(SqlState.WINDOWING_ERROR, f"window functions are not allowed in {binder.clause}")
    node, bind = syntax.call, binder.bind
    _refuse_windows(node.arguments, "window function calls cannot be nested")
    _refuse_windows(node.filter, "window functions are not allowed in FILTER")
    for derive in DERIVED_AGGREGATES:
        if derived := derive(node, binder, lambda inner: bind(evolve(syntax, call=inner))):
            return derived
    function, result, inputs = _resolve(node.name, [bind(argument) for argument in node.arguments])
    if node.distinct or node.order_by or (node.filter and not isinstance(function, Aggregate)):
        feature = "DISTINCT" if node.distinct else "aggregate ORDER BY" if node.order_by else "FILTER"
        kind = "non-aggregate window" if feature == "FILTER" else "window"
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, f"{feature} is not implemented for {kind} functions")
    if isinstance(function, Aggregate) and not inputs and not node.star:
        message = f"{node.name}(*) must be used to call a parameterless aggregate function"
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, message)
    condition = _without_aggregates(bind(node.filter), "FILTER") if node.filter else EVERY_ROW
    over = _bind_over(_spelled_out(syntax.window, _named_windows(binder.select)), bind)
    if binder.scope.is_read_by(over.offsets):  # an offset may read only the columns of an outer query
        message = f"argument of {over.frame.unit.upper()} must not contain variables"
        raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message, syntax.window.span)
    arguments = (*inputs, argument_of("FILTER", condition, BOOLEAN), over)
    if contains(arguments, TableCall):
        raise unsupported("set-returning functions in a window call")
    return WindowCall(result, function, arguments=arguments)


def _resolve(name: str, inputs: list[Expression]) -> tuple[WindowFunction | Aggregate, SqlType, Sequence[Expression]]:
    """The function, the type of its result, and its arguments cast to fit."""
    types = [item.type.unmodified for item in inputs]
    for function in OVERLOADS.get(name, ()):
        parameters = function.parameters_for(len(inputs))
        if isinstance(function, WindowFunction) and parameters is not None and all(map(can_coerce, types, parameters)):
            shared = _shared_type(name, inputs, parameters)
            cast = [coerce(item, shared if to == ANY else to) for item, to in zip(inputs, parameters, strict=True)]
            return function, shared if function.returns == ANY else function.returns, cast
    bound = call(name, *inputs)
    if not isinstance(bound, AggregateCall):
        message = f"OVER specified, but {name} is not a window function nor an aggregate function"
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, message)
    return bound.function, bound.type, bound.arguments


def _shared_type(name: str, inputs: Sequence[Expression], parameters: Sequence[SqlType]) -> SqlType:
    """What ANY stands for in this call: lag's value and its default must meet in one type."""
    loose = [item for item, parameter in zip(inputs, parameters, strict=True) if parameter == ANY]
    if [item.type for item in loose] == [UNKNOWN]:
        message = "could not determine polymorphic type because input has type unknown"
        raise SqlError(SqlState.DATATYPE_MISMATCH, message)
    try:
        return common_type(name, loose).unmodified
    except SqlError:
        types = ", ".join(item.type.name for item in inputs)
        raise SqlError(SqlState.UNDEFINED_FUNCTION, f"function {name}({types}) does not exist") from None


def _bind_over(window: WindowDefinition, bind: Bind) -> Over:
    partition_by = [unknown_as_text(bind(key)) for key in window.partition_by]
    order_by = [unknown_as_text(bind(item.expression)) for item in window.order_by]
    directions = tuple(Direction(item.descending, item.puts_nulls_first) for item in window.order_by)
    frame, offsets = Frame(), [Constant(BIGINT, 0)] * 2
    if not window.frame:
        return Over(UNKNOWN, directions, frame, arguments=(*partition_by, *order_by, *offsets))
    unit, edges = window.frame.unit, (window.frame.start, window.frame.end)
    frame = Frame(unit, _edge(edges[0]), _edge(edges[1]), window.frame.exclude)
    _check_frame(frame, len(order_by))
    bound = [_bind_offset(bind(edge.offset), unit, order_by) if edge.offset else offsets[0] for edge in edges]
    return Over(UNKNOWN, directions, frame, arguments=(*partition_by, *order_by, *bound))


def _edge(edge: FrameEdge) -> Edge:
    return Edge({"preceding": -1, "current row": 0, "following": 1}[edge.side] * (1 if edge.offset else 2))


def _check_frame(frame: Frame, order_keys: int) -> None:
    unit, start, end, _ = frame
    origin = "current row" if start is Edge.CURRENT_ROW else "following row"
    for is_wrong, message in (
        (start is Edge.UNBOUNDED_FOLLOWING, "frame start cannot be UNBOUNDED FOLLOWING"),
        (end is Edge.UNBOUNDED_PRECEDING, "frame end cannot be UNBOUNDED PRECEDING"),
        (end < start, f"frame starting from {origin} cannot have preceding rows"),
        (unit == "groups" and not order_keys, "GROUPS mode requires an ORDER BY clause"),
        (
            unit == "range" and (start.has_offset or end.has_offset) and order_keys != 1,
            "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column",
        ),
    ):
        if is_wrong:
            raise SqlError(SqlState.WINDOWING_ERROR, message)


def _bind_offset(offset: Expression, unit: str, order_by: Sequence[Expression]) -> Expression:
    _without_aggregates(offset, f"window {unit.upper()}")
    if unit != "range":
        return argument_of(unit.upper(), offset, BIGINT)
    key = order_by[0].type.unmodified
    message = f"RANGE with offset PRECEDING/FOLLOWING is not supported for column type {key}"
    if key.category is Category.NUMBER and can_coerce(key, DOUBLE):  # an oid has no arithmetic
        distance: SqlType = next(wide for wide in (BIGINT, NUMERIC, DOUBLE) if can_coerce(key, wide))
    elif key.category in (Category.DATETIME, Category.TIMESPAN):
        distance = INTERVAL
    else:
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, offset.span)
    if not can_coerce(offset.type, distance):
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, f"{message} and offset type {offset.type.name}", offset.span)
    return coerce(offset, distance)


def _without_aggregates(expression: Expression, clause: str) -> Expression:
    refuse(AggregateCall, [expression], SqlState.GROUPING_ERROR, f"aggregate functions are not allowed in {clause}")
    return expression


def _lift_windows(plan: logical.Plan, expressions: Sequence[Expression]) -> tuple[logical.Plan, list[Expression]]:
    """Compute the window calls on top of `plan`, and rewrite `expressions` to read their results."""
    keys: dict[Expression, logical.Definition] = {}
    calls: dict[Hashable, logical.Definition] = {}
    by_order: dict[tuple[logical.Ordering, ...], list[logical.Definition]] = {}

    def computed(key: Expression) -> Expression:
        """The sort and the window must see the same value, even of random()."""
        return key if isinstance(key, logical.Variable) else keys.setdefault(key, define(key)).variable

    def rewrite(expression: Expression) -> Expression:
        if not isinstance(expression, WindowCall):
            return expression.map_arguments(rewrite)
        if (key := call_key(expression)) not in calls:
            over = evolve(expression.over, arguments=(*map(computed, expression.over.keys), *expression.over.offsets))
            calls[key] = define(evolve(expression, arguments=(*expression.arguments[:-1], over)))
            directions = (Direction(),) * len(over.partition_by) + over.directions
            order = tuple(logical.Ordering(each, *way) for each, way in zip(over.keys, directions, strict=True))
            by_order.setdefault(order, []).append(calls[key])
        return stand_in(calls[key])

    rewritten = [rewrite(expression) for expression in expressions]
    if keys:
        plan = logical.Project(plan, (*logical.passed_on(plan.outputs), *keys.values()))
    while by_order:  # a sort by (a, b) also serves the windows that need (a), or nothing
        order = max(by_order, key=len)
        served = [item for length in range(len(order) + 1) for item in by_order.pop(order[:length], ())]
        plan = Window(logical.Sort(plan, order) if order else plan, tuple(served))
    return plan, rewritten


def _refuse_without_over(function: Signature, arguments: Sequence[Expression]) -> None:
    raise SqlError(SqlState.WRONG_OBJECT_TYPE, f"window function {function.name} requires an OVER clause")


CALL_HOOKS[WindowFunction] = _refuse_without_over
