"""Finding all that depends on some objects, and dropping it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from minidb.features.dependencies.graph import Dependency, dependencies_of, required_by
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.objects import Address, CatalogObject, Schema
from minidb.kernel.catalog.table import Table
from minidb.kernel.ddl.drop import BEFORE_DROP, remove
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import Lexeme
from minidb.kernel.records import syntax_node

PART_DROPPERS: dict[str | None, Callable[[Address, Editor], None]] = {}
"""Extension point: for a kind of part other than an index or a constraint, the function that removes it."""
OBJECT_FINDERS: dict[str, Callable[[Any, str, Editor], CatalogObject]] = {}
"""Extension point: by a word such as "domain", the function that finds and locks the object that a statement names.

It gets the name and that word. `DropObjects` and the feature `comments` then need no code for that kind of object.
"""

_ABSENT = SqlState.UNDEFINED_OBJECT, SqlState.UNDEFINED_FUNCTION, SqlState.UNDEFINED_TABLE, SqlState.INVALID_SCHEMA_NAME


@syntax_node
class DropObjects(ast.Definition):
    """DROP for the kinds of object in `OBJECT_FINDERS`. The feature of each kind has its grammar rule."""

    kind: Lexeme
    if_exists: Lexeme | None
    names: tuple[ast.Node, ...]
    cascade: Lexeme | None


@edit_catalog.register
def drop_objects(statement: DropObjects, editor: Editor) -> Result:
    kind, targets = statement.kind.value, []
    for name in statement.names:
        try:
            targets.append(OBJECT_FINDERS[kind](name, kind, editor).address)
        except SqlError as error:
            editor.refuse_missing(error, bool(statement.if_exists) and error.state in _ABSENT)
    drop_with_dependents(targets, bool(statement.cascade), editor)
    return Result(f"DROP {kind.upper()}")


def drop_with_dependents(targets: list[Address], cascade: bool, editor: Editor) -> None:
    """Drop what the kernel's DROP cannot name, such as a column or a schema."""
    _remove_all(_to_drop(targets, cascade, editor), editor)


def _drop_dependents(targets: list[Address], cascade: bool, editor: Editor) -> None:
    """The kernel removes the targets themselves afterwards."""
    catalog = editor.catalog
    for target in targets:
        if owner := required_by(catalog.objects[target.oid]):
            message = f"cannot drop {_describe(catalog, target)} because {_describe(catalog, owner)} requires it"
            hint = f"You can drop {_describe(catalog, owner)} instead."
            raise SqlError(SqlState.DEPENDENT_OBJECTS_STILL_EXIST, message, hint=hint)
    named = set(targets)
    _remove_all([address for address in _to_drop(targets, cascade, editor) if address not in named], editor)


BEFORE_DROP.append(_drop_dependents)


def _to_drop(targets: list[Address], cascade: bool, editor: Editor) -> list[Address]:
    """Return the targets and their dependents. Raise an error if some of those need a CASCADE that is not there."""
    describe = partial(_describe, editor.catalog)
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
    return list(causes)


def _remove_all(addresses: list[Address], editor: Editor) -> None:
    """Columns go last, when no index or constraint uses them any more."""
    for address in sorted(addresses, key=lambda address: address.part == "column"):
        PART_DROPPERS.get(address.part, remove)(address, editor)


def all_dependents(catalog: Catalog, targets: list[Address]) -> dict[Address, Address | None]:
    """Search breadth first for all that must be dropped with the targets. The result includes the targets.

    Each address that needs CASCADE maps to what it depends on. The others map to None.
    """
    causes: dict[Address, Address | None] = dict.fromkeys(targets)
    queue = list(causes)
    for address in queue:
        for dependent, _, is_automatic in dependents(catalog, address):
            if dependent not in causes and dependent.whole not in causes:
                queue.append(dependent)
            causes[dependent] = None if is_automatic else causes.get(dependent, address)
    # Leave out the parts of objects that are dropped as a whole.
    return {address: cause for address, cause in causes.items() if not address.part or address.whole not in causes}


def dependents(catalog: Catalog, address: Address) -> list[Dependency]:
    """Return the dependencies on an object or a part. Those on a whole object include those on its parts."""
    needed = catalog.objects[address.oid]
    edges = [edge for user in catalog.users(address.oid) for edge in dependencies_of(user)]
    if isinstance(needed, Schema):
        edges += [Dependency(member.address, address) for member in catalog.users(needed.name)]
    return [edge for edge in edges if address in (edge.needed, edge.needed.whole)]


def _describe(catalog: Catalog, address: Address) -> str:
    """Return the words for an object, or for a part of a table, in a message."""
    subject = catalog.objects[address.oid]
    whole = f"{subject.kind} {subject.name}"
    if address.part is None or not isinstance(subject, Table):
        return whole
    if address.part in ("index", "constraint"):
        name = subject.parts[address].name
        return f"index {name}" if address.part == "index" else f"constraint {name} on {whole}"
    name = next(column.name for column in subject.columns if column.number == address.number)
    column = f"column {name} of {whole}"
    return column if address.part == "column" else f"{address.part} for {column}"
