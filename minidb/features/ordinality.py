"""WITH ORDINALITY: number the rows that a function in FROM returns.

    SELECT * FROM generate_series(10, 30, 10) WITH ORDINALITY        gives (10, 1), (20, 2) and (30, 3)

The feature adds a kind of FROM item with `bind_from_item` and `node_text`, and a plan node with `make_operator`.
"""

from collections.abc import Iterator

import numpy as np
from attrs import evolve

from minidb.features.deparser.printer import node_text
from minidb.kernel.binder.lifting import define
from minidb.kernel.binder.scope import Named, Scope, aliased
from minidb.kernel.binder.sources import From, bind_from_function, bind_from_item
from minidb.kernel.errors import Span, unsupported
from minidb.kernel.executor.batches.project_set import ProjectSet
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.calls import Lifted, TableCall
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import rule
from minidb.kernel.planner import logical
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.types.base import Column
from minidb.kernel.types.batch import Batch, Columns
from minidb.kernel.types.integers import BIGINT

NEEDS = ("deparser",)


# The syntax


class NumberedFunction(ast.FromFunction):
    """`call WITH ORDINALITY AS alias`."""


@rule("from_function: (call | special_call) SUFFIX_WITH ORDINALITY [alias]")
def numbered_function(span: Span, call: ast.Expression, alias: ast.Alias | None) -> NumberedFunction:
    if not isinstance(call, ast.Call):
        raise unsupported("a cast in FROM", call.span)
    return NumberedFunction(call, alias, span=span)


@node_text.register
def _numbered_text(node: NumberedFunction) -> str:
    return f"{node_text(node.call)} WITH ORDINALITY"


# Binding WITH ORDINALITY. The kernel binds the function, and one more column is then added to its plan.


class Ordinal(Lifted):
    """Stands for the number of a row."""

    def __str__(self) -> str:
        return "ordinality"


class NumberedSet(logical.ProjectSet):
    """The logical node. The last of its calls is an `Ordinal`."""


@make_operator.register
def _make_numbering(plan: NumberedSet, planner: Planner) -> Planned:
    child = planner.choose(plan.child)
    calls = planner.place_calls(plan.calls[:-1], TableCall, child.outputs, plan.child)
    return Planned(NumberingProjectSet(child.operator, calls), child.outputs + logical.variables(plan.calls))


@bind_from_item.register
def _bind_numbered(item: NumberedFunction, scope: Scope, qualified: bool) -> From:
    alias = item.alias and evolve(item.alias, columns=())  # its list may name the new column too, so that comes last
    plan, scope = bind_from_function(evolve(item, alias=alias), scope)
    assert isinstance(plan, logical.Project)

    rows = plan.child
    number: Expression = Constant(BIGINT, 1)  # an ordinary function gives one row
    if isinstance(rows, logical.ProjectSet):
        counter = define(Ordinal(BIGINT))
        rows, number = NumberedSet(rows.child, (*rows.calls, counter)), counter.variable
    column = define(number, "ordinality")

    (source,) = scope.sources
    source = source._replace(columns=[*source.columns, Named("ordinality", column.variable)])
    plan = logical.Project(rows, (*plan.columns, column))
    return From(plan, scope.with_sources(aliased(source, item.alias)))


# A ProjectSet that numbers the rows which its functions give. The numbers start again at 1 for each input row.


class NumberingProjectSet(ProjectSet):
    def outputs_by_row(self, batch: Batch, context: Context) -> Iterator[tuple[int, Batch]]:
        current_row, done = -1, 0
        for row, output in super().outputs_by_row(batch, context):
            if row != current_row:
                current_row, done = row, 0
            numbers = Column(BIGINT, np.arange(done + 1, done + 1 + len(output), dtype=np.int64))
            done += len(output)
            yield row, Columns([*output.columns, numbers], len(output))

    def explain(self) -> list[str]:
        return [f"ProjectSet: {', '.join(map(str, self.calls))}, ordinality"]
