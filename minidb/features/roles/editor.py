"""The checks on DDL. A role needs CREATE to make an object, and must own an object to change it.

No statement of DDL makes these checks itself. A role's statement is run by a `CheckingEditor`, which sees each relation
that is looked up and each change to the catalog. So the checks also cover the kinds of object that features add.
"""

from typing import Any

from attrs import evolve

from minidb.features.foreign_keys.grammar import ForeignKeyClause
from minidb.features.roles.rights import (
    DATABASE,
    Rights,
    owns,
    principal,
    require,
    require_on_columns,
    require_owner,
    rights_to,
)
from minidb.features.roles.role import Role
from minidb.features.roles.sessions import names_for_role
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.objects import Address, CatalogObject, Schema
from minidb.kernel.catalog.persistent_map import changed_keys
from minidb.kernel.catalog.table import Table
from minidb.kernel.ddl.editor import Editor
from minidb.kernel.parser import ast

GRANTABLE = {"Truncate": "TRUNCATE", "CreateTrigger": "TRIGGER"}
"""The kinds of DDL that need a privilege on a table. The others are for its owner."""


class CheckingEditor(Editor):
    def __init__(self, statement: ast.Statement, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._statement = statement
        self._privilege = GRANTABLE.get(type(statement).__name__)
        self._role = self.context.settings.role_oid
        self._names = names_for_role(self._names, self._role)
        self._changed: set[int] = set()

    def find(self, name: ast.TableName, kind: str = "relation", if_exists: bool = False) -> Address | None:
        """Check a relation before it is locked, and before its rows could be read."""
        if address := self.names.find(name.name, name.schema):
            item = self.names.by_oid(address.oid)
            keys = [node for node, _ in ast.nodes_in(self._statement) if isinstance(node, ForeignKeyClause)]
            key = next((key for key in keys if key.table is name), None)
            if key and isinstance(item, Table):
                parts = item.primary_key.keys if item.primary_key else ()
                primary_key = [ast.Name(item.columns[part.position].name, span=name.span) for part in parts]
                require_on_columns(self.names, item, "REFERENCES", key.referenced or primary_key)
            else:
                self._require_may_change(item, self.catalog)
        return super().find(name, kind, if_exists)

    def lock(self, item: CatalogObject) -> None:
        """Check any other object as early. A new CHECK of a domain, for example, reads every table that uses it."""
        self._require_may_change(item, self.catalog)
        super().lock(item)

    def save(self, catalog: Catalog) -> None:
        """Check that each new object may be put into its schema, and make the role its owner."""
        before = self.catalog
        for oid in changed_keys(before.objects, catalog.objects):
            old, new = before.objects.get(oid), catalog.objects.get(oid)
            if isinstance(old or new, Role | Rights):  # only this feature's own statements change these
                continue
            if isinstance(new, Schema) and new.is_temporary:  # it is the session's, whichever role that acts as
                continue
            self._changed.add(oid)
            if new and (new.schema or isinstance(new, Schema)) and (old is None or old.schema != new.schema):
                home = self.names.schema(new.schema) if new.schema and not new.is_temporary else DATABASE
                require(self.names, home, "TEMPORARY" if new.is_temporary else "CREATE")
                if old is None:
                    catalog = catalog.with_object(evolve(rights_to(new, catalog), oid=self.new_oid(), owner=self._role))
        super().save(catalog)

    def lock_changes(self) -> None:
        """Check all that has changed. That includes what no `find` has seen, such as a schema or a comment."""
        followers = set() if self._privilege else self._followers()
        for oid in self._changed - followers:
            catalog = self._original if oid in self._original.objects else self.catalog
            if item := catalog.objects.get(oid):
                self._require_may_change(item, catalog)
        super().lock_changes()

    def _followers(self) -> set[int]:
        """Return the objects that changed because one of the role's own did, as in DROP ... CASCADE."""
        before = self._original
        causes = [item for item in map(before.objects.get, self._changed) if item and self._is_in_charge(item, before)]
        found: set[int] = set()
        for cause in causes:  # the list grows during the loop
            for user in before.users(cause.name if isinstance(cause, Schema) else cause.oid):
                if user.oid in self._changed and user.oid not in found:
                    found.add(user.oid)
                    causes.append(user)
        return found

    def _is_in_charge(self, item: CatalogObject, catalog: Catalog) -> bool:
        """The owner of a schema may also drop what others have put into it."""
        if isinstance(self._statement, ast.Drop) and self.names.has_schema(item.schema) and not item.is_temporary:
            return owns(self._role, item, catalog) or owns(self._role, self.names.schema(item.schema), catalog)
        return owns(self._role, item, catalog)

    def _require_may_change(self, item: CatalogObject, catalog: Catalog) -> None:
        if self._privilege and item.kind != "sequence":  # only its owner may restart a sequence
            require(self.names, principal(item, catalog), self._privilege)
        elif not self._is_in_charge(item, catalog):
            require_owner(self._role, item, catalog)
