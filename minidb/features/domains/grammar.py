"""The syntax of CREATE DOMAIN and ALTER DOMAIN. A domain is defined as a column called `value` would be."""

from minidb.features.alter.grammar import AddConstraint, DropMember, SetNotNull
from minidb.features.defaults import SetDefault
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import Lexeme, building, rule
from minidb.kernel.records import syntax_node


@syntax_node
class CreateDomain(ast.Definition):
    name: ast.TableName
    base: ast.TypeName
    clauses: tuple[ast.Clause | None, ...]


CREATE = building(CreateDomain, "statement: CREATE DOMAIN table_name [AS] type [column_item...]")
ADD_CONSTRAINT = building(AddConstraint, "type_change: ADD table_constraint")


@rule("type_change: (SET DEFAULT expression | DROP DEFAULT)")
def set_default(span: Span, value: ast.Expression | None) -> SetDefault:
    return SetDefault(ast.Name("value", span=span), value, span=span)


@rule("type_change: (@SET | DROP) NOT NULL")
def set_not_null(span: Span, not_null: Lexeme | None) -> SetNotNull:
    return SetNotNull(ast.Name("value", span=span), bool(not_null), span=span)


@rule("type_change: DROP CONSTRAINT [@IF EXISTS] name cascade")
def drop_constraint(span: Span, if_exists: Lexeme | None, name: ast.Name, cascade: Lexeme | None) -> DropMember:
    return DropMember("constraint", name, bool(if_exists), bool(cascade), span=span)
