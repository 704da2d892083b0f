"""The checks on queries and writes. They are made while the statement is bound.

A role may have SELECT on only some columns of a table. The binder is then given a stand-in for each other column: a
variable that no node of the plan makes. If the finished plan reads a stand-in, the statement is refused.

    GRANT SELECT (name) ON student TO ada;              name -> its variable       grade -> a stand-in
    SELECT name FROM student ORDER BY grade;            The Sort reads the stand-in.

This covers every way to use a column at once. And if the check were ever skipped, the plan still could not run.

A view's own query is bound with the privileges of the view's owner. That is how a view can show part of a table to
somebody who may not read the table.
"""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from attrs import evolve, frozen

from minidb.features.roles import sessions
from minidb.features.roles.calls import as_owner_of
from minidb.features.roles.editor import CheckingEditor
from minidb.features.roles.rights import ANY_COLUMN, WHOLE, denied, may, owner_of, require, require_on_columns
from minidb.features.views.view import View
from minidb.features.views.writes import ViewTarget
from minidb.kernel.binder.guard import Guard
from minidb.kernel.binder.scope import Bound, Named, Scope, Source
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.catalog.table import Relation
from minidb.kernel.expressions.registry import session_of
from minidb.kernel.parser import ast
from minidb.kernel.planner.logical import LockRows
from minidb.kernel.settings import Settings


@frozen(eq=False)
class Forbidden:
    """The identity of a variable that stands in for a column."""

    relation: CatalogObject


class RoleGuard(Guard):
    connected = staticmethod(sessions.connected)
    names_for_role = staticmethod(sessions.names_for_role)
    changed_setting = staticmethod(sessions.changed_setting)
    censor = staticmethod(sessions.censor)

    def inside(self, view: CatalogObject, names: Namespace) -> Namespace:
        if names.role is None:
            return names
        return evolve(names, role=owner_of(view, names.catalog_of(view.oid)), check_schema=None)

    def reading(self, relation: Relation, source: Source, names: Namespace) -> Source:
        require(names, names.by_oid(relation.oid), "SELECT", column=ANY_COLUMN)  # even `count(*)` needs some column
        return _with_stand_ins(relation, names, source)

    def writing(self, target: Any, statement: ast.Write, scope: Scope) -> Any:
        """A write also needs SELECT on the columns that it reads, as in WHERE or RETURNING."""
        for privilege, columns in _needed_by(statement):
            relation, names = target.relation, scope.names
            require_on_columns(names, relation, privilege, columns)
            while isinstance(target, ViewTarget) and isinstance(relation, View):  # each owner writes to the next
                relation, names = _written_through(relation, names), self.inside(relation, names)
                require(names, relation, privilege)
        if not scope.names.role:
            return target
        return evolve(target, readable=partial(_with_stand_ins, target.relation, scope.names))

    def check_bound(self, statement: ast.Plannable, bound: Bound, names: Namespace) -> None:
        for variable in bound.plan.free_variables():
            if isinstance(variable.identity, Forbidden):
                raise denied(variable.identity.relation).at(variable.span)
        if any(clause.locks_rows for clause in statement.clauses):  # a row lock keeps writers waiting
            for node in bound.plan.walk_with_subqueries():
                for locked in node.tables if isinstance(node, LockRows) else ():
                    require(names, locked.table, "UPDATE", column=ANY_COLUMN)

    def require(self, item: CatalogObject, names: Namespace, *privileges: str) -> None:
        require(names, item, *privileges)

    def require_readable(self, relation: Relation, positions: Iterable[int], names: Namespace) -> None:
        for position in positions:
            require(names, relation, "SELECT", column=relation.columns[position].number)

    def acting_on(self, table: Relation, context: Any) -> AbstractContextManager[None]:
        """The table's BEFORE triggers, defaults and checks run as its owner, and not as whoever changed its parent."""
        session = session_of(context)
        is_owner = owner_of(table, session.names.catalog_of(table.oid)) == session.state.settings.role_oid
        return nullcontext() if is_owner else as_owner_of(table, session)

    def editor_for(self, statement: ast.Statement, usual: Any, settings: Settings) -> Any:
        return partial(CheckingEditor, statement) if settings.role_oid else usual


Guard.installed = RoleGuard()


def _with_stand_ins(relation: Relation, names: Namespace, source: Source) -> Source:
    """Inside a view, `relation` has the columns of the day when the view was made."""
    current = names.by_oid(relation.oid)
    if may(names, current, "SELECT"):
        return source

    def checked(column: Named, number: int) -> Named:
        if may(names, current, "SELECT", column=number):
            return column
        return Named(column.name, evolve(column.variable, identity=Forbidden(current)))

    columns = [checked(named, column.number) for named, column in zip(source.columns, relation.columns, strict=True)]
    return source._replace(columns=columns, system=[checked(named, WHOLE) for named in source.system])


def _needed_by(statement: ast.Write) -> Iterator[tuple[str, list[ast.Name]]]:
    """Yield each privilege that a write needs, with its columns. A clause such as ON CONFLICT may add one."""
    if isinstance(statement, ast.Insert):
        yield "INSERT", list(statement.columns)
    for part in statement, *statement.clauses:
        if assignments := getattr(part, "assignments", ()):
            yield "UPDATE", [assignment.column for assignment in assignments]
        if isinstance(part, ast.Delete) or getattr(part, "deletes_rows", False):
            yield "DELETE", []


def _written_through(view: View, names: Namespace) -> CatalogObject:
    """A view that can be written through has just one relation in its FROM."""
    body = view.query.body
    assert isinstance(body, ast.Select) and isinstance(body.source, ast.FromTable)
    return names.by_oid(view.relations[body.source.table].oid)
