"""DROP TABLE and DROP INDEX.

Dropping a table only makes a catalog that lacks it. Older snapshots can still read the table, and its pages are freed
when the last of them has ended. Dropping an index makes a new version of its table.

In the kernel nothing else can refer to a table or an index. Views and foreign keys can, so the feature `dependencies`
first looks for such objects. It refuses the statement, or with CASCADE it drops them too.
"""

from collections.abc import Callable

from attrs import evolve

from minidb.kernel.catalog.objects import Address
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast

BEFORE_DROP: list[Callable[[list[Address], bool, Editor], None]] = []
"""Extension point: each function gets what a DROP names, and whether it says CASCADE. It may refuse, or drop more."""


@edit_catalog.register
def drop(statement: ast.Drop, editor: Editor) -> Result:
    existing = [name for name in statement.names if editor.find(name, statement.kind, statement.if_exists)]
    targets = [editor.expect(name, statement.kind) for name in existing]
    for target in targets:
        if target.part:
            _refuse_index_of_key(target, editor)
    for hook in BEFORE_DROP:
        hook(targets, statement.cascade, editor)
    for target in dict.fromkeys(targets):
        remove(target, editor)
    return Result(f"DROP {statement.kind.upper()}")


def remove(address: Address, editor: Editor) -> None:
    """Remove a whole object, or an index or a constraint of a table."""
    if not address.part:
        editor.save(editor.catalog.without(address.oid))
        return
    table = editor.catalog.table(address.oid)
    indexes = tuple(index for index in table.indexes if index.oid != address.number)
    constraints = tuple(constraint for constraint in table.constraints if constraint.oid != address.number)
    editor.put(evolve(table, indexes=indexes, constraints=constraints))


def _refuse_index_of_key(address: Address, editor: Editor) -> None:
    """A PRIMARY KEY or UNIQUE constraint cannot be enforced without its index."""
    table = editor.catalog.table(address.oid)
    index = table.parts[address]
    if table.named_constraints.get(index.name) is index:
        key = f"constraint {index.name} on table {table.name}"
        message = f"cannot drop index {index.name} because {key} requires it"
        raise SqlError(SqlState.DEPENDENT_OBJECTS_STILL_EXIST, message, hint=f"You can drop {key} instead.")
