"""The statements that change the catalog: CREATE, ALTER, DROP, TRUNCATE and COMMENT.

Each builds new values from the old ones and hands them to an `Editor`. None has any code to undo its work: an error
rolls the transaction back, and the old catalog is still there.
"""

from minidb.engine.ddl import alter, collations, constraints, drop, sequences, tables, views
from minidb.engine.ddl.editor import Editor
from minidb.engine.ddl.schemas import comment_on, create_schema
from minidb.engine.result import Result
from minidb.sql import ast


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
