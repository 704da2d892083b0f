r"""The commands that show what the catalog holds: `\d`, `\l`, and the listings such as `\dt`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from minidb.features.checks import Check
from minidb.features.defaults import default_definition
from minidb.features.deparser.definitions import constraint_definition, key_list
from minidb.features.deparser.printer import node_text
from minidb.features.deparser.steps import storage_text
from minidb.features.deparser.stored import up_to_date
from minidb.features.foreign_keys.key import ForeignKey, referencing
from minidb.features.generated_columns.columns import Generation
from minidb.features.materialized_views.view import MaterializedView
from minidb.features.sequences import sequence
from minidb.features.sequences.sequence import identity_of
from minidb.features.session_functions.names import named_by
from minidb.features.system_views import SystemView
from minidb.features.triggers.ddl import trigger_definition
from minidb.features.triggers.trigger import triggers_of
from minidb.features.views.definition import view_definition
from minidb.features.views.view import View
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import CatalogObject, Schema
from minidb.kernel.catalog.table import Relation, Table, TableColumn
from minidb.kernel.types.base import Field, SqlType
from minidb.kernel.types.batch import Columns
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.integers import BIGINT
from minidb.kernel.types.text import TEXT
from minidb.tools.inspection.tables import declared_type

if TYPE_CHECKING:
    from minidb.tools.repl.shell import Shell

Kind = TypeVar("Kind", bound=CatalogObject)

_SCHEMA_AND_NAME: dict[str, SqlType] = {"Schema": TEXT, "Name": TEXT}


def list_databases(shell: Shell) -> None:
    _show(shell, {"Name": TEXT}, [(name,) for name in sorted(shell.database.catalogs)])


def list_schemas(shell: Shell) -> None:
    _show(shell, {"Name": TEXT}, [(schema.name,) for schema in _every(Schema, shell)])


def list_relations(shell: Shell) -> None:
    rows = [(each.schema, each.name, each.kind) for each in _every(Relation, shell)]
    _show(shell, _SCHEMA_AND_NAME | {"Type": TEXT}, rows)


def list_tables(shell: Shell) -> None:
    tables = [table for table in _every(Table, shell) if not isinstance(table, MaterializedView)]
    rows = [(table.schema, table.name, len(table.columns), table.heap.allocated) for table in tables]
    _show(shell, _SCHEMA_AND_NAME | {"Columns": BIGINT, "Bytes": BIGINT}, rows)


def list_views(shell: Shell) -> None:
    rows = [(view.schema, view.name, len(view.columns)) for view in _every(View, shell)]
    _show(shell, _SCHEMA_AND_NAME | {"Columns": BIGINT}, rows)


def list_indexes(shell: Shell) -> None:
    _show_indexes(shell, [(table, index) for table in _every(Table, shell) for index in table.indexes])


def list_sequences(shell: Shell) -> None:
    _show_sequences(shell, _every(sequence.Sequence, shell))


def describe(shell: Shell, name: str | None = None) -> None:
    if name is None:
        return list_relations(shell)
    names = shell.session.names()
    address = named_by(name, names)
    match names.by_oid(address.oid):
        case Table() as table if address.part:
            _show_indexes(shell, [(table, index) for index in table.indexes if index.oid == address.number])
        case sequence.Sequence() as found:
            _show_sequences(shell, [found])
        case Table() | View() | SystemView() as relation:
            _show_relation(shell, relation, names)
    return None


def _show_relation(shell: Shell, relation: Relation, names: Namespace) -> None:
    headings = dict.fromkeys(["Column", "Type", "Collation", "Nullable", "Default"], TEXT)
    _show(shell, headings, [_column_row(column, names) for column in relation.columns])
    view = relation.definition if isinstance(relation, MaterializedView) else relation
    if isinstance(view, View):
        option = f"\n  WITH {view.check_option.upper()} CHECK OPTION" if view.check_option else ""
        shell.output.say(f"View definition:\n  {view_definition(view, names)}{option}")
    sections = dict(_rules(relation, names)) if isinstance(relation, Table) else {}
    for trigger in triggers_of(relation, names):
        text = trigger_definition(trigger, names, pretty=True).removeprefix("CREATE TRIGGER ")
        sections.setdefault("Triggers" if trigger.is_enabled else "Disabled triggers", []).append(text)
    for heading, lines in sections.items():
        if lines:
            shell.output.say("\n    ".join([f"{heading}:", *lines]))


def _column_row(column: TableColumn, names: Namespace) -> tuple[str, ...]:
    collation = "" if column.collation.is_default else column.collation.name
    identity = identity_of(column)
    default = f"generated {identity} as identity" if identity else default_definition(column, names)
    if generation := column.get(Generation):
        default = f"generated always as ({node_text(up_to_date(generation.tree, names))}) stored"
    return column.name, declared_type(column, names), collation, "not null" if column.not_null else "", default or ""


def _rules(table: Table, names: Namespace) -> Iterator[tuple[str, list[str]]]:
    """The sections under a table's columns."""

    def line(owner: Table, constraint: Check | ForeignKey) -> str:
        return f'"{constraint.name}" {constraint_definition(constraint, owner, names, pretty=True)}'

    yield "Indexes", [f'"{index.name}" {_index_text(table, index)}' for index in table.indexes]
    yield "Check constraints", [line(table, check) for check in table.constraints_of(Check)]
    yield "Foreign-key constraints", [line(table, key) for key in table.constraints_of(ForeignKey)]
    keys = [(child, key) for child in referencing(table, names) for key in child.constraints_of(ForeignKey)]
    incoming = [(child, key) for child, key in keys if key.parent_oid == table.oid]
    yield "Referenced by", [f'TABLE "{child.name}" {line(child, key)}' for child, key in incoming]


def _index_text(table: Table, index: Index) -> str:
    kind = index.constraint or ("unique index" if index.unique else "index")
    using = "" if index.kind == "btree" else f" USING {index.kind}"
    keys = key_list(index, table, None, "" if using else storage_text(index))
    return f"{kind.upper()}{using} {keys}{getattr(index, 'timing', '')}"


def _show_indexes(shell: Shell, indexes: Iterable[tuple[Table, Index]]) -> None:
    rows = [(table.schema, index.name, table.name, _index_text(table, index)) for table, index in indexes]
    _show(shell, _SCHEMA_AND_NAME | {"Table": TEXT, "Definition": TEXT}, sorted(rows))


def _show_sequences(shell: Shell, sequences: Iterable[sequence.Sequence]) -> None:
    numbers = dict.fromkeys(["Start", "Minimum", "Maximum", "Increment"], BIGINT)
    rows = [(s.schema, s.name, str(s.type), s.start, s.low, s.high, s.increment, s.cycles) for s in sequences]
    _show(shell, {**_SCHEMA_AND_NAME, "Type": TEXT, **numbers, "Cycles": BOOLEAN}, rows)


def _every(kind: type[Kind], shell: Shell) -> list[Kind]:
    names = shell.session.names()
    items = [item for item in names.catalog.every(kind) if not names.is_private(item.schema)]
    return sorted(items, key=lambda item: (item.schema, item.name))


def _show(shell: Shell, types: Mapping[str, SqlType], rows: Sequence[Sequence[Any]]) -> None:
    columns = [sql_type.column([row[index] for row in rows]) for index, sql_type in enumerate(types.values())]
    shell.output.rows([Field(*item) for item in types.items()], [Columns(columns, len(rows))])
