"""VACUUM FULL: it copies the live rows of a table into a new heap, which leaves no free space between them.

A plain VACUUM works in place, and writers may go on meanwhile. VACUUM FULL is a rewrite, as in ALTER TABLE, so it
locks them out. The kernel parses the statement, and passes it to `edit_catalog`.
"""

from minidb.features.alter.rewrite import rewrite, same_row
from minidb.features.compaction import compact
from minidb.kernel.catalog.table import Table
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast

NEEDS = ("alter", "compaction")


@edit_catalog.register
def vacuum_full(statement: ast.Vacuum, editor: Editor) -> Result:
    named = [editor.scope().relation(name) for name in statement.tables]
    for relation in named or editor.names.tables():
        if isinstance(relation, Table):
            table = editor.catalog.table(relation.oid)
            rewrite(table, table, same_row(table), editor)
            compact(editor.catalog.table(relation.oid).heap)
    return Result("VACUUM")
