"""CREATE TABLE ... WITH (file = 't.pages'), and the statements that a paged table refuses.

The file outlives the table. DROP TABLE leaves it, and CREATE TABLE opens it with the rows that it has. The catalog is
only in memory, so after a restart you create the table again, with the same columns. The file's header lists them,
and other columns are refused.
"""

import atexit
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from attrs import evolve, frozen

from minidb.features.deparser.steps import storage_text
from minidb.features.storage_options import grammar as storage_grammar
from minidb.features.truncate import TRUNCATE_HOOKS
from minidb.kernel.catalog.objects import CatalogObject, needed_oids
from minidb.kernel.catalog.table import Table
from minidb.kernel.ddl.editor import AFTER_CHANGE, Editor, edit_catalog, edit_with_clause
from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.executor.writing import BEFORE_STATEMENT
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import GRAMMAR
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.parser.rules import Rule
from minidb.kernel.settings import Settings
from minidb.kernel.storage.heap import Heap
from minidb.kernel.storage.memory import SharedMemory

from .heap_file import HeapFile
from .table import PagedTable

KINDS_OF_FILE: dict[tuple[str, ...], Callable[..., HeapFile]] = {("file",): HeapFile}
"""What opens a file, by the names of the options, in alphabetical order. The value of each option is a path."""

_open_files: dict[tuple[Path, ...], HeapFile] = {}
"""A file has one pool, however often a table is created over it."""


# The option


@frozen
class InFile(ast.Clause):
    names: tuple[str, ...]
    paths: tuple[str, ...]


def _table_storage(span: Span, options: storage_grammar.Options) -> object:
    given = dict(sorted((option.name, option.value if isinstance(option.value, str) else "") for option in options))
    if "file" not in given:
        return storage_grammar.table_storage.build(span, options)
    if tuple(given) not in KINDS_OF_FILE or not all(given.values()):
        forms = [", ".join(f"{name} = 'path'" for name in names) for names in KINDS_OF_FILE]
        hint = f"Write WITH ({') or WITH ('.join(forms)})."
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, "invalid options for a paged table", span, hint=hint)
    return InFile(tuple(given), tuple(given.values()), span=span)


# The rule for WITH (...) gets another function. Its productions stay the same, so the parser's tables do too.
GRAMMAR.rules[Rule(storage_grammar.table_storage.productions, _table_storage)] = GRAMMAR.rules.pop(
    storage_grammar.table_storage
)


class EmptyHeap(Heap):
    """The heap of a paged table. It only tells a dump, or a database file, which options the table has."""

    def __init__(self, memory: SharedMemory, options: dict[str, Path]) -> None:
        super().__init__(memory)
        self.options = options

    def emptied(self) -> Heap:
        return self


@storage_text.register
def _options_text(heap: EmptyHeap) -> str:
    options = ["{} = '{}'".format(name, str(path).replace("'", "''")) for name, path in heap.options.items()]
    return f" WITH ({', '.join(options)})"


# CREATE TABLE


@edit_with_clause.register
def create_paged_table(clause: InFile, statement: ast.Statement, editor: Editor) -> Result:
    require_administrator(editor.context.settings)
    if not isinstance(statement, ast.CreateTable) or len(statement.clauses) > 1:
        raise unsupported("this form of CREATE TABLE for a paged table", clause.span, "List its columns, and INSERT.")
    name = evolve(statement.table, schema=editor.schema_for(statement.table))
    if editor.is_free(editor.schema_for(name), name, statement.if_not_exists):
        edit_catalog(evolve(statement, clauses=()), editor)
        table = editor.table(name)
        if table.named_constraints or not table.columns or any(column.properties for column in table.columns):
            hint = "It needs at least one column, and a column may have only a type and NOT NULL."
            raise unsupported("this definition for a paged table", name.span, hint)
        paths = tuple(Path(path).resolve() for path in clause.paths)
        heap = EmptyHeap(editor.context.memory, dict(zip(clause.names, paths, strict=True)))
        file = _open(clause, paths, _header(table))
        editor.put(PagedTable(table.oid, table.schema, table.name, table.columns, heap, file=file))
    return Result("CREATE TABLE")


def _header(table: Table) -> bytes:
    """A record has only the text of its values, so these columns are what gives it a meaning."""
    columns = [f"{quote_identifier(each.name)} {each.type}{' NOT NULL' * each.not_null}" for each in table.columns]
    return f"minidb paged table ({', '.join(columns)})\n".encode()


def _open(clause: InFile, paths: tuple[Path, ...], header: bytes) -> HeapFile:
    if len(set(paths)) < len(paths):
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, "each option must name a different file", clause.span)
    for others in list(_open_files):
        if not all(path.exists() for path in others):  # somebody has deleted it, to start afresh
            del _open_files[others]
        elif others != paths and set(others) & set(paths):
            raise SqlError(SqlState.OBJECT_IN_USE, "that file is already open with other options", clause.span)
    if paths not in _open_files or _open_files[paths].header != header:
        try:
            _open_files[paths] = KINDS_OF_FILE[clause.names](*paths, header=header)
        except OSError as error:
            raise SqlError(SqlState.IO_ERROR, f'could not open file "{error.filename}": {error.strerror}') from None
    return _open_files[paths]


@atexit.register
def _flush_at_exit() -> None:
    for file in _open_files.values():
        with suppress(NotImplementedError, OSError, SqlError):  # the pool is unfinished, or the file is gone
            file.flush()


def require_administrator(settings: Settings) -> None:
    if settings.role_oid:
        raise SqlError(SqlState.INSUFFICIENT_PRIVILEGE, "only the administrator may manage the file of a paged table")


# What would use the empty heap, and not the file


def _refuse_changes(before: CatalogObject | None, after: CatalogObject | None, editor: Editor) -> None:
    if isinstance(before, PagedTable) and isinstance(after, PagedTable):
        if after.columns is not before.columns or after.indexes or after.constraints:
            raise unsupported("indexes, constraints or changes of columns for a paged table")
    elif after and after.kind == "trigger":
        needed = [editor.catalog.objects.get(oid) for oid in needed_oids(after)]
        if any(isinstance(each, PagedTable) for each in needed):
            raise unsupported("triggers on a paged table")


def _refuse_heap_write(table: Table) -> None:
    if isinstance(table, PagedTable):
        raise unsupported("this way to write to a paged table", hint="Use INSERT, UPDATE or DELETE on the table.")


AFTER_CHANGE.append(_refuse_changes)
BEFORE_STATEMENT.append(lambda table, transaction: _refuse_heap_write(table))
TRUNCATE_HOOKS.append(lambda timing, table, context: _refuse_heap_write(table))
