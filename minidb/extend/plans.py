"""Rewrite rules, and plan operators for them to put into a plan."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial, wraps
from itertools import islice
from typing import Any, TypeVar

from attrs import fields, frozen

from minidb.extend.blame import blaming, rows_from, wrong_result
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.memory_tracker import interruptible_list
from minidb.kernel.on_demand import bump_registry_version
from minidb.kernel.planner import logical
from minidb.kernel.planner.logical import Plan
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.planner.rules import RULES, Rule, add_rule
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.batch import BATCH_ROWS, Batch, Columns

Body = TypeVar("Body", bound=Callable[..., Any])

_SETTING = "enable_extension_rules"


def rewrite_rule(body: Body) -> Body:
    """A function that is shown each node and expression of a logical plan, from the leaves up, after minidb's own
    rules. It returns what should stand in its place, or None to leave it.
    """

    def replacement(old: Any) -> Any:
        with blaming(body):
            if (new := body(old)) is None:
                return old
            _check_replacement(body, old, new)
        return new

    def in_expression(expression: Expression) -> Any:
        return replacement(expression.map_arguments(in_expression))

    @wraps(body)
    def apply(plan: Plan, context: Context) -> Any:
        return replacement(plan.map_children(lambda child: apply(child, context)).map_expressions(in_expression))

    RULES[:] = [rule for rule in RULES if (rule.setting, rule.apply.__name__) != (_SETTING, body.__name__)]
    add_rule(Rule(apply, _SETTING))
    bump_registry_version()
    return body


def _check_replacement(rule: Any, old: Any, new: Any) -> None:
    """A bad node would fail only later, inside minidb, with nothing to point at its author."""
    if isinstance(old, Plan):
        if not (isinstance(new, Plan) and new.outputs == old.outputs):
            raise wrong_result(rule, new, "None, or a plan with the same outputs")
    elif not (isinstance(new, Expression) and new.type.unmodified == old.type.unmodified):
        raise wrong_result(rule, new, f"None, or an expression of type {old.type}")
    for field in fields(type(old)) if type(new) is type(old) else ():
        before, after = getattr(old, field.name), getattr(new, field.name)
        if isinstance(before, Expression) and not isinstance(after, Expression | None):
            raise wrong_result(rule, after, f"an expression, such as a Constant, for {field.name}")


def plan_operator(body: Callable[..., Any]) -> Callable[..., Plan]:
    """A generator that takes rows, as tuples, and yields rows with the same columns.

    The name then stands for a function that makes a plan node, from the node below and the generator's other arguments.
    """

    @wraps(body)
    def node(child: Plan, *arguments: Any) -> Plan:
        types = tuple(variable.type for variable in child.outputs)
        return _RowNode(child, partial(_RowOperator, body=body, arguments=arguments, types=types))

    return node


@frozen(eq=False, slots=False)
class _RowNode(logical.Unary):
    """The logical node that stands for an extension's generator."""

    operator_over: Callable[[Operator], Operator]

    def describe(self) -> str:
        return "An extension's operator"


@make_operator.register
def _make_row_operator(plan: _RowNode, planner: Planner) -> Planned:
    return Planned(plan.operator_over(planner.choose_exact(plan.child)), plan.outputs)


@frozen(eq=False)
class _RowOperator(Operator):
    child: Operator
    body: Callable[..., Any]
    arguments: tuple[Any, ...]
    types: tuple[SqlType, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        with closing(self._input(context)) as given, blaming(self.body):
            rows = rows_from(self.body, given, *self.arguments)
            while piece := interruptible_list(islice(rows, BATCH_ROWS)):
                yield self._batch(piece)

    def _input(self, context: Context) -> Generator[tuple[Any, ...], None, None]:
        for batch in self.child.batches(context):
            columns = [column.to_list() for column in batch.columns]
            yield from zip(*columns, strict=True) if columns else [()] * len(batch)

    def _batch(self, rows: list[Any]) -> Batch:
        for row in rows:
            if not (isinstance(row, tuple) and len(row) == len(self.types)):
                raise wrong_result(self.body, row, f"tuples of length {len(self.types)}")
        columns = []
        for sql_type, values in zip(self.types, zip(*rows, strict=True), strict=True):
            (usual,) = sql_type.column([sql_type.zero]).to_list()
            for value in values:
                if value is not None and not isinstance(value, type(usual)):
                    raise wrong_result(self.body, value, f"{type(usual).__name__} for a column of type {sql_type}")
            columns.append(sql_type.column(values))
        return Columns(columns, len(rows))

    def explain(self) -> list[str]:
        title = self.body.__name__.replace("_", " ").title()
        return [f"{title}: {', '.join(map(str, self.arguments))}".removesuffix(": ")]
