"""The printer: a syntax tree back to SQL, which minidb and PostgreSQL both read as that same tree.

As in PostgreSQL's own definitions, every operator gets parentheses, so there is no precedence to get wrong.

>>> from minidb.kernel.parser.parser import parse
>>> print(query_text(parse('select a+b*2 "Sum", cast(c as int) from t where d notnull')[0]))
SELECT (a + (b * 2)) AS "Sum", (c)::integer FROM t WHERE (d IS NOT NULL)
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import singledispatch

from attrs import evolve

from minidb.features.conditionals.syntax import CaseWhen, InList
from minidb.kernel.binder.expressions import bind_type
from minidb.kernel.catalog.namespace import PG_CATALOG, BuiltInName, Namespace
from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.parser.literal_rows import each_row
from minidb.kernel.parser.parser import NOWHERE
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.names import TYPES_BY_NAME, find_type

PRINTER_HINT = "If you have added syntax, make minidb/features/deparser/printer.py print it."

# Calls that SQL spells with a keyword. In quotes they would name functions that PostgreSQL does not have.
_KEYWORD_CALLS = {"coalesce", "greatest", "least", "nullif"}
_KEYWORD_VALUES = {"current_date", "current_timestamp", "localtime", "localtimestamp"}
_KEYWORD_VALUES |= {"current_user", "current_role", "session_user", "user", "current_catalog"}
_FIELDS = {"year", "month", "day", "hour", "minute", "second"}


def quote_path(*names: str | None) -> str:
    return ".".join(quote_identifier(name) for name in names if name)


def quote_names(names: Iterable[str]) -> str:
    """A list in parentheses, with a space before it. Nothing if there are no names."""
    listed = ", ".join(map(quote_identifier, names))
    return listed and f" ({listed})"


def quote_literal(text: str) -> str:
    r"""Line breaks are escaped, so that they outlive an editor that converts them.

    >>> print(quote_literal("it's a\\b"), quote_literal("a\\\r\n"))
    'it''s a\b' E'a\\\r\n'
    """
    quoted = "'" + text.replace("'", "''") + "'"
    if "\n" not in text and "\r" not in text:
        return quoted
    return "E" + quoted.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")


def type_text(sql_type: SqlType, names: Namespace | None = None) -> str:
    """A type of the catalog gets its schema if the search path of `names` would not find it."""
    if sql_type.catalog_oid:
        return type_name_text(type_name(sql_type, names))
    return re.sub(r"^character(?=$|\[)", "bpchar", str(sql_type))  # that word alone means character(1)


def type_name(sql_type: SqlType, names: Namespace | None = None, span: Span = NOWHERE) -> ast.TypeName:
    """Return the syntax that names a type."""
    if sql_type.element and sql_type.short_name.startswith("_") and not sql_type.domain:
        return evolve(type_name(sql_type.element, names, span), is_array=True)
    if not sql_type.catalog_oid:
        return ast.TypeName(sql_type.short_name, sql_type.modifiers, span=span)
    if names is None:
        return ast.TypeName((sql_type.domain or sql_type).name, span=span)
    item = names.by_oid(sql_type.catalog_oid)
    bare = ast.TypeName(item.name, span=span)
    with suppress(SqlError):
        if bind_type(bare, names).catalog_oid == item.oid:
            return bare
    return evolve(bare, schema=item.schema)


def type_name_text(node: ast.TypeName) -> str:
    """Return the standard spelling of a type. The binder skips an unused window, so a tree may name an unknown one."""
    text = quote_path(node.schema, node.name)
    if node.name in TYPES_BY_NAME and not node.schema:
        with suppress(SqlError):
            text = type_text(find_type(node.name, node.modifiers))
    return text + "[]" * node.is_array


# Expressions


@singledispatch
def node_text(node: ast.Node) -> str:  # noqa: C901 - one case for each kind of node
    """Extension point: a feature registers a function here for each expression, clause or FROM item that it adds."""
    text = node_text
    match node:
        case ast.Number():
            return node.text
        case ast.String():
            return quote_literal(node.value)
        case ast.Keyword():
            return {True: "true", False: "false", None: "NULL"}[node.value]
        case ast.Parameter():
            return f"${node.number}"
        case ast.Default():
            return "DEFAULT"
        case ast.ColumnName():
            return quote_path(node.schema, node.table, node.name)
        case ast.Star():
            return f"{quote_path(node.schema, node.table)}.*" if node.table else "*"
        case ast.Operation(operator, operands):
            return f"({join_words(*map(text, operands[:-1]), operator, text(operands[-1]))})"
        case ast.Logical():
            return "(" + f" {node.operator.upper()} ".join(map(text, node.operands)) + ")"
        case ast.Not(ast.Is(operand, test)) if is_inside(node):  # for a row, `NOT (a IS NULL)` means something else
            return f"({text(operand)} IS NOT {test.upper()})"
        case ast.Not(InList(operand, items)):
            return f"({text(operand)} NOT IN ({list_text(items)}))"
        case ast.Not():
            return f"(NOT {text(node.operand)})"
        case ast.Is():
            return f"({text(node.operand)} IS {node.test.upper()})"
        case ast.Between(operand, low, high):
            return f"({text(operand)} BETWEEN {text(low)} AND {text(high)})"
        case InList():
            return f"({text(node.operand)} IN ({list_text(node.items)}))"
        case CaseWhen(operand, branches, otherwise):
            whens = [f"WHEN {text(condition)} THEN {text(result)}" for condition, result in branches]
            return join_words(keyword_text("CASE", operand) or "CASE", *whens, keyword_text("ELSE", otherwise), "END")
        case ast.Cast():
            return _cast(node)
        case ast.Collate():
            return f"({text(node.operand)} COLLATE {quote_path(node.collation.schema, node.collation.text)})"
        case ast.Call():
            return _call(node)
        case ast.Subquery():
            return f"({query_text(node.query)})"
        case ast.Exists():
            return f"(EXISTS ({query_text(node.query)}))"
        case ast.InQuery():
            return f"({text(node.operand)} IN ({query_text(node.query)}))"
    raise _unprintable(node)


def is_inside(node: ast.Not) -> bool:
    """Whether a NOT was written inside its test, as in `a IS NOT NULL`. The parser then gives both the same span."""
    return node.span == node.operand.span


def _cast(node: ast.Cast) -> str:
    name = type_name_text(node.type)
    is_literal = isinstance(node.operand, ast.String | ast.Keyword)
    return f"{node_text(node.operand)}::{name}" if is_literal else f"({node_text(node.operand)})::{name}"


def _call(node: ast.Call) -> str:
    match node.name, node.arguments:
        case name, () if name in _KEYWORD_VALUES:
            return name.upper()
        case "extract", (ast.String(field), moment) if field in _FIELDS:
            return f"EXTRACT({field} FROM {node_text(moment)})"
    name = node.name.upper() if node.name in _KEYWORD_CALLS else quote_path(*node.name.split(".", 1))
    if isinstance(node.name, BuiltInName) and node.name.shows_schema and node.name not in _KEYWORD_CALLS:
        name = f"{PG_CATALOG}.{name}"
    inside = join_words(
        "DISTINCT" * node.distinct, "*" * node.star, list_text(node.arguments), order_text(node.order_by)
    )
    condition = f"FILTER (WHERE {node_text(node.filter)})" if node.filter else ""
    return join_words(f"{name}({inside})", condition)


# Queries


def query_text(query: ast.Query, between: str = " ") -> str:
    """`between` separates the outermost clauses."""
    first, last = _added_clauses(query.clauses)
    ending = [order_text(query.order_by), keyword_text("OFFSET", query.offset), keyword_text("LIMIT", query.limit)]
    return between.join(filter(None, [*first, body_text(query.body, between), *ending, *last]))


def _added_clauses(clauses: tuple[ast.Clause, ...]) -> tuple[list[str], list[str]]:
    """The texts of the clauses that features have added: those that are written first, and those that come last."""
    first = [node_text(clause) for clause in clauses if clause.is_leading]
    last = [node_text(clause) for clause in clauses if not clause.is_leading]
    return first, last


@singledispatch
def body_text(node: ast.QueryBody, between: str) -> str:
    """Extension point: like `node_text`, for a kind of query. `between` separates its clauses."""
    raise _unprintable(node)


@body_text.register
def _values(node: ast.Values, between: str) -> str:
    return "VALUES " + ", ".join(f"({list_text(row)})" for row in each_row(node))


@body_text.register
def _select(node: ast.Select, between: str) -> str:
    targets = [
        join_words(node_text(target.expression), target.alias and f"AS {quote_identifier(target.alias)}")
        for target in node.targets
    ]
    first, last = _added_clauses(node.clauses)
    clauses = [
        join_words("SELECT", "DISTINCT" * node.distinct, *first, ", ".join(targets)),
        f"FROM {_source(node.source)}" if node.source else "",
        keyword_text("WHERE", node.where),
        keyword_text("GROUP BY", *node.group_by),
        keyword_text("HAVING", node.having),
        *last,
    ]
    return between.join(filter(None, clauses))


def _source(node: ast.FromItem) -> str:
    text = node_text(node)
    if not node.alias:
        return text
    text = f"({text})" if isinstance(node, ast.Join) else text
    return f"{text} AS {alias_text(node.alias.name, node.alias.columns)}"


@node_text.register
def _from_item(node: ast.FromItem) -> str:
    """An item of FROM is printed without its alias, which `_source` adds."""
    match node:
        case ast.FromTable():
            return quote_path(node.table.schema, node.table.name)
        case ast.FromFunction():
            return _call(node.call)
        case ast.FromQuery():
            return f"({query_text(node.query)})"
    return join_text(node, "CROSS" if node.kind == "inner" and not node.on else "", keyword_text("ON", node.on))


def join_text(node: ast.Join, prefix: str, condition: str) -> str:
    """`prefix` is a word such as CROSS, which stands before the kind of the join."""
    kind = "" if node.kind == "inner" else node.kind.upper()
    right = _source(node.right)
    if isinstance(node.right, ast.Join) and not node.right.alias:
        right = f"({right})"
    return join_words(_source(node.left), prefix, kind, "JOIN", right, condition)


def alias_text(name: str, columns: Iterable[ast.Name]) -> str:
    return quote_identifier(name) + quote_names(column.text for column in columns)


def order_text(items: Iterable[ast.OrderItem]) -> str:
    nulls = {None: "", True: "NULLS FIRST", False: "NULLS LAST"}
    keys = [join_words(node_text(key.expression), "DESC" * key.descending, nulls[key.nulls_first]) for key in items]
    return f"ORDER BY {', '.join(keys)}" if keys else ""


def keyword_text(keyword: str, *nodes: ast.Expression | None) -> str:
    listed = list_text(filter(None, nodes))
    return listed and f"{keyword} {listed}"


def list_text(nodes: Iterable[ast.Expression]) -> str:
    return ", ".join(map(node_text, nodes))


def join_words(*words: str | None) -> str:
    return " ".join(filter(None, words))


def _unprintable(node: ast.Node) -> SqlError:
    message = f"cannot store this definition, because nothing prints a {type(node).__name__}"
    return SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, node.span, hint=PRINTER_HINT)
