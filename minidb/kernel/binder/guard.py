"""The guard: the places where the kernel asks whether a role may do something.

The kernel has only one user, the administrator, so its own guard allows everything. The feature `roles` installs one
that checks privileges. Most checks are made while binding, so a plan that is used again needs none.
"""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, TypeVar

from minidb.kernel.binder.scope import Bound, Scope, Source
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.catalog.table import Relation
from minidb.kernel.errors import SqlError
from minidb.kernel.parser import ast
from minidb.kernel.settings import Settings

SomeTarget = TypeVar("SomeTarget")


class Guard:
    """Extension point: a subclass, put in `Guard.installed`, refuses what a role may not do."""

    installed: ClassVar["Guard"]

    # For the binder

    def inside(self, view: CatalogObject, names: Namespace) -> Namespace:
        """Return the names with which a view's own query is bound."""
        return names

    def reading(self, relation: Relation, source: Source, names: Namespace) -> Source:
        """See a relation that a role reads, and return the source that the statement may use."""
        return source

    def writing(self, target: SomeTarget, statement: ast.Write, scope: Scope) -> SomeTarget:
        """See the `WriteTarget` of a write, and return the one that the statement may use."""
        return target

    def check_bound(self, statement: ast.Plannable, bound: Bound, names: Namespace) -> None:
        """See a role's statement or subquery, once it has been bound."""

    def require(self, item: CatalogObject, names: Namespace, *privileges: str) -> None:
        """Raise an error unless the role has one of these privileges on an object."""

    def require_readable(self, relation: Relation, positions: Iterable[int], names: Namespace) -> None:
        """Raise an error unless the role may read these columns."""

    # For the executor, whose `Context` is `context`

    def acting_on(self, table: Relation, context: Any) -> AbstractContextManager[None]:
        """Return what surrounds a write that the statement has not asked for, such as a foreign key's action."""
        return nullcontext()

    # For the session, whose `SessionState` is `state`

    def connected(self, state: Any) -> None:
        """See a session that has just started."""

    def names_for_role(self, names: Namespace, role_oid: int) -> Namespace:
        """Return the names as a role sees them."""
        return names

    def changed_setting(self, state: Any, settings: Settings, name: str, value: str) -> Settings:
        """Return the settings after a SET."""
        return settings.changed(name, value)

    def editor_for(self, statement: ast.Statement, usual: Any, settings: Settings) -> Any:
        """Return the class of `Editor` that runs a statement of DDL."""
        return usual

    def censor(self, error: SqlError, state: Any) -> None:
        """Remove from an error the values that the role may not see."""


Guard.installed = Guard()
