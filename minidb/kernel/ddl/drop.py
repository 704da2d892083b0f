"""DROP. It follows dependencies backwards from its targets, to find everything that would be left broken.

    view v2  --->  view v1  --->  table t

`DROP TABLE t` finds v1, and from there v2. It fails and lists the two views, unless it says CASCADE, in which case it
drops all three. Automatic dependents, such as the indexes of t, are dropped in either case.
"""

from collections.abc import Callable

from attrs import evolve

from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.objects import Address
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast


@edit_catalog.register
def drop(statement: ast.Drop, editor: Editor) -> Result:
    existing = [name for name in statement.names if editor.find(name, statement.kind, statement.if_exists)]
    targets = [editor.expect(name, statement.kind) for name in existing]
    catalog = editor.catalog
    for target in targets:
        if owner := catalog.objects[target.oid].required_by(target):
            message = f"cannot drop {catalog.describe(target)} because {catalog.describe(owner)} requires it"
            hint = f"You can drop {catalog.describe(owner)} instead."
            raise SqlError(SqlState.DEPENDENT_OBJECTS_STILL_EXIST, message, hint=hint)
    drop_with_dependents(targets, statement.cascade, editor)
    return Result(f"DROP {statement.kind.upper()}")


def drop_with_dependents(targets: list[Address], cascade: bool, editor: Editor) -> None:
    describe = editor.catalog.describe
    causes = all_dependents(editor.catalog, targets)
    cascaded = [(describe(address), describe(cause)) for address, cause in causes.items() if cause]
    if cascaded and not cascade:
        pronoun = "it" if len(targets) == 1 else "them"
        raise SqlError(
            SqlState.DEPENDENT_OBJECTS_STILL_EXIST,
            f"cannot drop {', '.join(map(describe, targets))} because other objects depend on {pronoun}",
            detail="\n".join(f"{dependent} depends on {cause}" for dependent, cause in cascaded),
            hint="Use DROP ... CASCADE to drop the dependent objects too.",
        )
    for dependent, _ in cascaded:
        editor.state.notify(f"drop cascades to {dependent}")

    # Columns go last, when no index or constraint uses them any more.
    for address in sorted(causes, key=lambda address: address.part == "column"):
        if address.part:
            PART_DROPPERS[address.part](address, editor)
        else:
            editor.save(editor.catalog.without(address.oid))


def all_dependents(catalog: Catalog, targets: list[Address]) -> dict[Address, Address | None]:
    """Search breadth first for all that must be dropped with the targets. The result includes the targets.

    Each address that needs CASCADE maps to what it depends on. The others map to None.
    """
    causes: dict[Address, Address | None] = dict.fromkeys(targets)
    queue = list(causes)
    for address in queue:
        for dependent, _, is_automatic in catalog.dependents(address):
            if dependent not in causes and dependent.whole not in causes:
                queue.append(dependent)
            causes[dependent] = None if is_automatic else causes.get(dependent, address)
    # Leave out the parts of objects that are dropped as a whole.
    return {address: cause for address, cause in causes.items() if not address.part or address.whole not in causes}


def _drop_index_or_constraint(address: Address, editor: Editor) -> None:
    table = editor.catalog.table(address.oid)
    indexes = tuple(index for index in table.indexes if index.oid != address.number)
    constraints = tuple(constraint for constraint in table.constraints if constraint.oid != address.number)
    editor.put(evolve(table, indexes=indexes, constraints=constraints))


PART_DROPPERS: dict[str, Callable[[Address, Editor], None]] = {
    "index": _drop_index_or_constraint,
    "constraint": _drop_index_or_constraint,
}
"""Extension point: for each kind of part that a table can lose, the function that removes it."""
