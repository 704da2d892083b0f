"""The syntax of WITH, which may stand in front of a query, an INSERT, an UPDATE or a DELETE."""

from attrs import evolve

from minidb.features.deparser.printer import alias_text, node_text, query_text
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.grammar.queries import Ending, repeated_clause, with_ending
from minidb.kernel.parser.rules import Lexeme, rule
from minidb.kernel.records import syntax_node


@syntax_node
class CommonTable(ast.Node):
    name: ast.Name
    columns: tuple[ast.Name, ...]
    query: ast.Query
    materialized: bool | None = None
    """None if the query says neither MATERIALIZED nor NOT MATERIALIZED."""


@syntax_node
class WithClause(ast.Clause):
    tables: tuple[CommonTable, ...]
    recursive: bool = False

    is_leading = True


@rule("bare_query: with query_term [ending]")
def query_with(span: Span, clause: WithClause, query: ast.Query, ending: Ending | None) -> ast.Query:
    if ast.find_clause(query.clauses, WithClause):
        raise repeated_clause("WITH", clause)
    query = with_ending(query, ending)
    return evolve(query, clauses=(clause, *query.clauses), span=span)


@rule("change: with (insert | update | delete)")
def change_with(span: Span, clause: WithClause, statement: ast.Insert | ast.Update | ast.Delete) -> ast.Statement:
    return evolve(statement, clauses=(clause, *statement.clauses), span=span)


@rule("with: (WITH | SUFFIX_WITH) [@RECURSIVE] common_table,...")
def with_clause(span: Span, recursive: Lexeme | None, tables: tuple[CommonTable, ...]) -> WithClause:
    return WithClause(tables, bool(recursive), span=span)


@rule("common_table: name [column_list] AS [@(MATERIALIZED | NOT MATERIALIZED)] '(' query ')'")
def common_table(
    span: Span, name: ast.Name, columns: Names | None, word: Lexeme | None, query: ast.Query
) -> CommonTable:
    return CommonTable(name, columns or (), query, word.value != "not" if word else None, span=span)


@node_text.register
def _with_text(clause: WithClause) -> str:
    return f"WITH {'RECURSIVE ' * clause.recursive}{', '.join(map(_table_text, clause.tables))}"


def _table_text(table: CommonTable) -> str:
    hint = {None: "", True: "MATERIALIZED ", False: "NOT MATERIALIZED "}[table.materialized]
    return f"{alias_text(table.name.text, table.columns)} AS {hint}({query_text(table.query)})"
