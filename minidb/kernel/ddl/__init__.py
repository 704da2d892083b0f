"""The statements that change the catalog: CREATE, ALTER, DROP, TRUNCATE and COMMENT.

Each builds new values from the old ones and hands them to an `Editor`. None has any code to undo its work: an error
rolls the transaction back, and the old catalog is still there.
"""

from minidb.features.alter import ddl as alter
from minidb.features.locales import ddl as collations
from minidb.features.schemas.ddl import comment_on, create_schema
from minidb.features.sequences import ddl as sequences
from minidb.features.views import ddl as views
from minidb.kernel.ddl import constraints, drop, tables
from minidb.kernel.ddl.editor import Editor
from minidb.kernel.parser import ast
from minidb.kernel.session.result import Result


def run_definition(statement: ast.Statement, editor: Editor) -> Result:
    result = _edit(statement, editor)
    editor.claim_changes()
    return result


def _edit(statement: ast.Statement, editor: Editor) -> Result:
    match statement:
        case ast.CreateTable():
            return tables.create_table(statement, editor)
        case ast.CreateTableAs():
            return tables.create_table_as(statement, editor)
        case ast.CreateView():
            return views.create_view(statement, editor)
        case ast.CreateIndex():
            return constraints.create_index(statement, editor)
        case ast.CreateSequence():
            return sequences.create_sequence(statement, editor)
        case ast.CreateSchema():
            return create_schema(statement, editor)
        case ast.CreateCollation():
            return collations.create_collation(statement, editor)
        case ast.Alter():
            return alter.alter(statement, editor)
        case ast.Drop():
            return drop.drop(statement, editor)
        case ast.Truncate():
            return tables.truncate(statement, editor)
        case ast.Vacuum():
            return tables.vacuum_full(statement, editor)
        case ast.Comment():
            return comment_on(statement, editor)
    raise AssertionError(f"nothing runs {statement}")
