"""Spelling out a LIKE, and then giving the new table its indexes and comments."""

from typing import Any

from attrs import evolve

from minidb.features.checks import Check
from minidb.features.comments import comment_text, set_comment
from minidb.features.defaults import DefaultSource, default_definition
from minidb.features.deparser.collations import column_clauses
from minidb.features.deparser.definitions import ExactNames, constraint_definition, index_definition
from minidb.features.deparser.printer import quote_path, type_text
from minidb.features.deparser.steps import Target, define_property
from minidb.features.deparser.trees import map_nodes
from minidb.features.sequences.sequence import Identity, Sequence, identity_sequence
from minidb.features.table_like.grammar import LikeClause
from minidb.kernel.binder.guard import Guard
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.objects import Address
from minidb.kernel.catalog.table import Relation, Table, TableColumn
from minidb.kernel.ddl.editor import Editor, edit_catalog, edit_with_clause
from minidb.kernel.ddl.tables import add_constraint
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import parse


@edit_with_clause.register
def create_like(like: LikeClause, statement: ast.CreateTable, editor: Editor) -> Result:
    source = editor.scope().relation(like.source)
    if isinstance(source, Sequence):
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'relation "{source.name}" is invalid in LIKE clause', like.span)
    Guard.installed.require(source, editor.names, "SELECT")
    name = evolve(statement.table, schema=editor.schema_for(statement.table))
    if editor.is_free(str(name.schema), name, statement.if_not_exists):
        Copier(like, source, editor).create(evolve(statement, table=name, clauses=statement.clauses[1:]))
    return Result("CREATE TABLE")


class Copier:
    def __init__(self, like: LikeClause, source: Relation, editor: Editor) -> None:
        self.like, self.source, self.editor = like, source, editor
        self.names = ExactNames(editor.catalog, (), editor.names.temporary_schema)

    def create(self, statement: ast.CreateTable) -> None:
        source, editor = self.source, self.editor
        checks = source.constraints_of(Check) if isinstance(source, Table) and self.wants("constraints") else []
        elements = list(map(self.column_text, source.columns))
        elements += [f"CONSTRAINT {quote_path(check.name)} {self.constraint_text(check)}" for check in checks]
        copied = self.parsed(f"CREATE TABLE t ({', '.join(elements)})")
        columns = tuple(sorted([*statement.columns, *copied.columns], key=lambda column: column.span))
        edit_catalog(evolve(statement, columns=columns, constraints=statement.constraints + copied.constraints), editor)

        table = editor.table(statement.table)
        for position, column in enumerate(source.columns):
            self.copy_comment(source.column_address(position), table.column_address(table.position_of(column.name)))
        if isinstance(source, Table):
            for check in checks:
                self.copy_comment(source.address_of(check), table.address_of(table.named_constraints[check.name]))
            for index in source.indexes if self.wants("indexes") else ():
                self.copy_index(index, source, statement.table)

    def column_text(self, column: TableColumn) -> str:
        source, catalog = self.source, self.names.catalog
        collation = column_clauses(column.collation, catalog.collation, self.names, False)
        words = [quote_path(column.name), type_text(column.type, self.names) + collation, "NOT NULL" * column.not_null]
        for part in column.properties:
            assert isinstance(source, Table)
            if isinstance(part, Identity):
                sequence = identity_sequence(source, column, catalog)
                options = f"START {sequence.start} INCREMENT {sequence.increment} MINVALUE {sequence.low}"
                options += f" MAXVALUE {sequence.high}{' CYCLE' * sequence.cycles}"
                when = "ALWAYS" if part.always else "BY DEFAULT"
                words += [f"GENERATED {when} AS IDENTITY ({options})"] * self.wants("identity")
            elif isinstance(part, DefaultSource):
                default = default_definition(column, self.names)
                words += [f"DEFAULT {default}"] if default and self.wants("defaults") else []
            elif self.wants("generated" if column.generated else "defaults"):
                clause = define_property(part, column, source, Target(self.names, "", catalog.collation, False))
                words += [clause] if isinstance(clause, str) else []
        return " ".join(words)

    def constraint_text(self, constraint: Check | Index) -> str:
        assert isinstance(self.source, Table)
        return constraint_definition(constraint, self.source, self.names, True)

    def copy_index(self, index: Index, source: Table, name: ast.TableName) -> None:
        """The copy is given no name, so it gets one that suits its own table."""
        if index.constraint:
            (key,) = self.parsed(f"CREATE TABLE t ({self.constraint_text(index)})").constraints
            add_constraint(key, self.editor.table(name), self.editor)
        else:
            statement = self.parsed(index_definition(source, index, self.names))
            edit_catalog(evolve(statement, name=None, table=name), self.editor)
        table = self.editor.table(name)
        self.copy_comment(source.address_of(index), table.address_of(table.indexes[-1]))

    def copy_comment(self, old: Address, new: Address) -> None:
        if self.wants("comments") and (text := comment_text(old, self.names.catalog)):
            set_comment(new, text, self.editor)

    def wants(self, part: str) -> bool:
        return part in self.like.included

    def parsed(self, sql: str) -> Any:
        """Every node gets the place of the LIKE, which errors then point at."""
        (statement,) = parse(sql)
        return map_nodes(statement, lambda node: evolve(node, span=self.like.span))
