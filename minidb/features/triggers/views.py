"""INSTEAD OF triggers, with which any view can be written to. The function decides what the write means.

The statement is bound as if the view were a table. Its plan finds the view's rows and computes their new values, and
the operator on top hands each pair to the triggers:

    UPDATE v SET b = b + 1 WHERE a = 7        Instead Of Update on v
                                                Project: a, b + 1, a, b        NEW, and then OLD
                                                  Filter: a = 7
                                                    the query of v
"""

from collections.abc import Iterator

from attrs import frozen

from minidb.features.routines.values import rows_in
from minidb.features.triggers.firing import Firing
from minidb.features.triggers.trigger import enabled_triggers
from minidb.features.views.binder import view_plan
from minidb.features.views.view import View
from minidb.kernel.binder.scope import Scope, Source, table_columns
from minidb.kernel.binder.writes import TARGET_FINDERS, Write, WriteTarget
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.table import Relation
from minidb.kernel.errors import unsupported
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.logical import Definition, Plan, passed_on
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.transactions.locks import TableLockMode
from minidb.kernel.types.batch import Batch, RowBatch


@frozen(eq=False)
class InsteadOf(Operator):
    """It passes on the rows that the triggers return, to be counted or returned."""

    child: Operator
    view: View
    verb: str
    assigned: frozenset[str]

    def batches(self, context: Context) -> Iterator[Batch]:
        assert context.transaction is not None
        context.transaction.lock_table(self.view.oid, TableLockMode.SHARE)
        firing, width = Firing(self.view, self.verb, self.assigned, context), len(self.view.columns)
        firing.fire("BEFORE", "STATEMENT")
        for batch in self.child.batches(context):
            types = [column.type for column in batch.columns]
            for row in rows_in([batch]):
                new = None if self.verb == "DELETE" else row[:width]
                old = None if self.verb == "INSERT" else row[width : 2 * width]
                returned = firing.decide("INSTEAD OF", old, new)
                if returned is not None:
                    yield RowBatch([returned + row[width:]], types)
        firing.fire("AFTER", "STATEMENT")

    def explain(self) -> list[str]:
        return [f"Instead Of {self.verb.title()} on {self.view.name}"]


@frozen(eq=False, slots=False)
class InsteadPlan(logical.Unary):
    view: View
    verb: str
    assigned: frozenset[str]


@make_operator.register
def _make_instead(plan: InsteadPlan, planner: Planner) -> Planned:
    return Planned(InsteadOf(planner.choose_exact(plan.child), plan.view, plan.verb, plan.assigned), plan.outputs)


@frozen
class InsteadTarget(WriteTarget):
    """Its `table` is the view too. The binder asks that only for its name and its columns."""

    view: View
    scope: Scope

    def read_from(self, plan: Plan, filtering: bool) -> tuple[Plan, Source]:
        """Put the view's query in the place of the scan that the binder has made."""
        if filtering:
            rows = view_plan(self.view, self.scope)
            plan = logical.Project(rows, tuple(map(Definition, plan.outputs, rows.outputs)))
        return plan, self.source(plan.outputs)

    def plan(self, write: Write) -> Plan:
        values = write.old | write.new
        pairs = zip(table_columns(self.view), self.view.columns, strict=True)
        new = tuple(Definition(variable, values.get(name) or column.fallback) for (name, variable), column in pairs)
        rows = logical.Project(write.rows, new + passed_on((*write.old.values(), *write.joined.plan.outputs)))
        return InsteadPlan(rows, self.view, type(write.statement).__name__.upper(), frozenset(write.new))


def _find_target(statement: ast.Write, relation: Relation, scope: Scope) -> WriteTarget | None:
    if not isinstance(relation, View):
        return None
    verb = type(statement).__name__.upper()
    if _has_instead(relation, verb, scope.names):
        return InsteadTarget(statement.table, relation, relation, relation, scope)  # type: ignore[arg-type]
    if _reads_view_with_instead(relation, verb, scope.names):
        raise unsupported("writing through a view into another that has an INSTEAD OF trigger", statement.table.span)
    return None


def _has_instead(view: View, verb: str, names: Namespace) -> bool:
    return any(each.timing == "INSTEAD OF" for each in enabled_triggers(view, verb, names))


def _reads_view_with_instead(view: View, verb: str, names: Namespace) -> bool:
    read = [names.by_oid(relation.oid) for relation in view.relations.values()]
    inner = [each for each in read if isinstance(each, View)]
    return any(_has_instead(each, verb, names) or _reads_view_with_instead(each, verb, names) for each in inner)


TARGET_FINDERS.append(_find_target)
