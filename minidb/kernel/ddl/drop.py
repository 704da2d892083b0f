"""DROP. `catalog.dependencies` says what else must go, and CASCADE says whether it may."""

from attrs import evolve

from minidb.features.alter.columns import remove_column, with_column
from minidb.features.locales.ddl import collation_address
from minidb.features.sequences.sequence import Sequence
from minidb.kernel.catalog.catalog import Address, Catalog
from minidb.kernel.catalog.dependencies import doomed
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.session.result import Result


@edit_catalog.register
def drop(statement: ast.Drop, editor: Editor) -> Result:
    kind = statement.kind
    targets = [address for name in statement.names if (address := _target(name, statement, editor))]
    for target in targets:
        if user := _required_by(editor.catalog, target):
            message = f"cannot drop {_describe(editor.catalog, target)} because {user} requires it"
            raise SqlError(SqlState.DEPENDENT_OBJECTS_STILL_EXIST, message, hint=f"You can drop {user} instead.")
    remove(targets, statement.cascade, editor)
    return Result(f"DROP {kind.upper()}")


def _target(name: ast.TableName, statement: ast.Drop, editor: Editor) -> Address | None:
    if statement.kind == "collation":
        return collation_address(name, statement.if_exists, editor)
    return editor.find(name, statement.kind, statement.if_exists) and editor.expect(name, statement.kind)


def remove(targets: list[Address], cascade: bool, editor: Editor) -> None:
    catalog = editor.catalog
    causes = doomed(catalog, targets)
    others = [(_describe(catalog, address), _describe(catalog, cause)) for address, cause in causes.items() if cause]
    if others and not cascade:
        dropped = ", ".join(_describe(catalog, target) for target in targets)
        raise SqlError(
            SqlState.DEPENDENT_OBJECTS_STILL_EXIST,
            f"cannot drop {dropped} because other objects depend on {'it' if len(targets) == 1 else 'them'}",
            detail="\n".join(f"{other} depends on {cause}" for other, cause in others),
            hint="Use DROP ... CASCADE to drop the dependent objects too.",
        )
    for other, _ in others:
        editor.state.notify(f"drop cascades to {other}")
    kept = {
        address: text for address, text in catalog.comments.items() if not {address, Address(address.oid)} & {*causes}
    }
    editor.save(evolve(catalog, comments=kept))
    for address in sorted(causes, key=lambda address: address.part == "column"):  # a column goes once nothing uses it
        _remove_one(address, editor)


def _remove_one(address: Address, editor: Editor) -> None:
    if address.part is None:
        return editor.save(editor.catalog.without(address.oid))
    table, key = editor.catalog.table(address.oid), address.key
    numbers: list[object] = [column.number for column in table.columns]
    match address.part:
        case "column":
            return remove_column(table, numbers.index(key), editor)
        case "default":
            table = with_column(table, numbers.index(key), default=None)
        case "index":
            table = evolve(table, indexes=tuple(index for index in table.indexes if index.name != key))
        case "constraint":
            table = evolve(table, checks=tuple(check for check in table.checks if check.name != key))
            table = evolve(table, foreign_keys=tuple(other for other in table.foreign_keys if other.name != key))
    return editor.put(table)


def _required_by(catalog: Catalog, address: Address) -> str | None:
    """Some things exist only to serve another, and not even CASCADE drops them alone."""
    item = catalog.items[address.oid]
    if isinstance(item, Sequence) and item.is_identity and item.owner:
        return _describe(catalog, Address(item.owner[0], "column", item.owner[1]))
    if address.part and catalog.table(item.oid).key_named(address.key):
        return _describe(catalog, address._replace(part="constraint"))
    return None


def _describe(catalog: Catalog, address: Address) -> str:
    whole = f"{catalog.kind(Address(address.oid))} {catalog.items[address.oid].name}"
    match address.part:
        case "column" | "default":
            name = next(column.name for column in catalog.table(address.oid).columns if column.number == address.key)
            return f"{'default value for ' if address.part == 'default' else ''}column {name} of {whole}"
        case "constraint":
            return f"constraint {address.key} on {whole}"
    return f"index {address.key}" if address.part else whole
