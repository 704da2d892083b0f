"""WITH CHECK OPTION: a write through a view may not make a row that the view would not show.

The view's WHERE is tested on the rows that Modify has written, so it sees their defaults and their generated columns.
For a view that is built on others, LOCAL tests its own WHERE, and CASCADED tests those of all the views below it too.

    CREATE VIEW adult AS SELECT * FROM person WHERE age >= 18 WITH CHECK OPTION;
    INSERT INTO adult VALUES ('Ada', 12)        Check Option of adult: age >= 18
                                                  Insert on person
"""

from collections.abc import Iterator, Set

from attrs import evolve, frozen

from minidb.features.views.view import View
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.constraints import failing_row, row_at
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.planner.logical import Plan, Unary, Variable, variables_in
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.planner.rules import prune
from minidb.kernel.types.batch import Batch, Picked


def checked_views(view: View, names: Namespace, is_cascaded: bool = False) -> list[View | None]:
    """For each WHERE of an updatable view, from the table up, return its view if it is to be tested, or else None."""
    inner = view.only_source(names)
    cascades = is_cascaded or view.check_option == "cascaded"
    found = checked_views(inner, names, cascades) if isinstance(inner, View) else []
    if isinstance(view.query.body, ast.Select) and view.query.body.where:
        found.append(view if is_cascaded or view.check_option else None)
    return found


@frozen(eq=False, slots=False)
class CheckRows(Unary):
    """Its input starts with the table's columns. A row that fails the condition fails the statement."""

    condition: Expression
    view_name: str
    table: Table


@prune.register
def _prune(plan: CheckRows, needed: Set[Variable]) -> Plan:
    own = plan.outputs[: len(plan.table.columns)]
    return evolve(plan, child=prune(plan.child, {*needed, *own, *variables_in([plan.condition])}))


@make_operator.register
def _make_check(plan: CheckRows, planner: Planner) -> Planned:
    condition = planner.place(plan.condition, plan.outputs, plan.child)
    return Planned(CheckOption(planner.choose_exact(plan.child), condition, plan.view_name, plan.table), plan.outputs)


@frozen(eq=False)
class CheckOption(Operator):
    child: Operator
    condition: Expression
    view_name: str
    table: Table

    def batches(self, context: Context) -> Iterator[Batch]:
        for batch in self.child.batches(context):
            verdicts = self.condition.evaluate(batch, context)
            passes = verdicts.values & ~verdicts.null_mask()  # as in WHERE, NULL does not pass
            if not passes.all():
                row = row_at(Picked(batch, range(len(self.table.columns))), int(passes.argmin()))
                message = f'new row violates check option for view "{self.view_name}"'
                detail, violated = failing_row(self.table, row, context), self.table.violating()
                raise SqlError(SqlState.WITH_CHECK_OPTION_VIOLATION, message, detail=detail, violated=violated)
            yield batch

    def explain(self) -> list[str]:
        return [f"Check Option of {self.view_name}: {self.condition}"]
