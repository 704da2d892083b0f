"""The printer: a syntax tree back to SQL, which minidb and PostgreSQL both read as that same tree.

As in PostgreSQL's own definitions, every operator gets parentheses, so there is no precedence to get wrong.

>>> from minidb.kernel.parser.parser import parse
>>> print(query_text(parse('select a+b*2 "Sum", cast(c as int) from t where d notnull')[0]))
SELECT (a + (b * 2)) AS "Sum", (c)::integer FROM t WHERE (d IS NOT NULL)
"""

from collections.abc import Iterable
from functools import singledispatch

from minidb.kernel.parser import ast
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.parser.literal_rows import each_row
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.names import find_type

# Calls that SQL spells with a keyword. In quotes they would name functions that PostgreSQL does not have.
_KEYWORD_CALLS = {"coalesce", "greatest", "least", "nullif", "grouping"}
_KEYWORD_VALUES = {"current_date", "current_timestamp", "localtime", "localtimestamp"}
_KEYWORD_VALUES |= {"current_user", "session_user", "user", "current_catalog"}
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


def type_text(sql_type: SqlType) -> str:
    return "bpchar" if str(sql_type) == "character" else str(sql_type)  # that word alone means character(1)


# Expressions


@singledispatch
def expression_text(node: ast.Expression) -> str:  # noqa: C901 - one case for each kind of node
    """Extension point: a feature registers a function here for each kind of expression that it adds."""
    text = expression_text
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
            return f"({_words(*map(text, operands[:-1]), operator, text(operands[-1]))})"
        case ast.Logical():
            return "(" + f" {node.operator.upper()} ".join(map(text, node.operands)) + ")"
        case ast.Not(ast.Is(operand, test)):
            return f"({text(operand)} IS NOT {test.upper()})"
        case ast.Not(ast.InList(operand, items)):
            return f"({text(operand)} NOT IN ({_list(items)}))"
        case ast.Not():
            return f"(NOT {text(node.operand)})"
        case ast.Is():
            return f"({text(node.operand)} IS {node.test.upper()})"
        case ast.IsDistinct():
            return f"({text(node.left)} IS DISTINCT FROM {text(node.right)})"
        case ast.Between(operand, low, high, symmetric):
            return f"({text(operand)} BETWEEN {'SYMMETRIC ' * symmetric}{text(low)} AND {text(high)})"
        case ast.InList():
            return f"({text(node.operand)} IN ({_list(node.items)}))"
        case ast.Case(operand, branches, otherwise):
            whens = [f"WHEN {text(condition)} THEN {text(result)}" for condition, result in branches]
            return _words(_clause("CASE", operand) or "CASE", *whens, _clause("ELSE", otherwise), "END")
        case ast.Cast():
            return _cast(node)
        case ast.Collate():
            return f"({text(node.operand)} COLLATE {quote_path(node.collation.schema, node.collation.text)})"
        case ast.Call():
            return _call(node)
        case ast.Row():
            return f"{'ROW' * (len(node.items) == 1)}({_list(node.items)})"
        case ast.ArrayList():
            return f"ARRAY[{_list(node.items)}]"
        case ast.ArrayQuery():
            return f"ARRAY({query_text(node.query)})"
        case ast.Subscript():
            return f"({text(node.array)})[{text(node.index)}]"
        case ast.Subquery():
            return f"({query_text(node.query)})"
        case ast.Exists():
            return f"(EXISTS ({query_text(node.query)}))"
        case ast.Quantified("=", operand, False, ast.Query() as query):
            return f"({text(operand)} IN ({query_text(query)}))"
        case ast.Quantified(operator, operand, is_all, source):
            values = query_text(source) if isinstance(source, ast.Query) else text(source)
            return f"({text(operand)} {operator} {'ALL' if is_all else 'ANY'} ({values}))"
    raise TypeError(f"nothing prints a {type(node).__name__}")


@singledispatch
def clause_text(clause: ast.Clause) -> str:
    """Extension point: a feature registers a function here for each kind of clause that it adds."""
    raise TypeError(f"nothing prints a {type(clause).__name__}")


def _cast(node: ast.Cast) -> str:
    name = node.type.name
    name = name if name == "regclass" else type_text(find_type(name, node.type.modifiers))
    name += "[]" * node.type.is_array
    match node.operand:
        case ast.Call("interval_field", (ast.String(value), ast.String(field))) if name == "interval":
            if field in _FIELDS:
                return f"INTERVAL {quote_literal(value)} {field.upper()}"
        case ast.String() | ast.Keyword():
            return f"{expression_text(node.operand)}::{name}"
    return f"({expression_text(node.operand)})::{name}"


def _call(node: ast.Call) -> str:
    match node.name, node.arguments:
        case name, () if name in _KEYWORD_VALUES:
            return name.upper()
        case "extract", (ast.String(field), moment) if field in _FIELDS:
            return f"EXTRACT({field} FROM {expression_text(moment)})"
    name = node.name.upper() if node.name in _KEYWORD_CALLS else quote_identifier(node.name)
    inside = _words("DISTINCT" * node.distinct, "*" * node.star, _list(node.arguments), _order(node.order_by))
    condition = f"FILTER (WHERE {expression_text(node.filter)})" if node.filter else ""
    return _words(f"{name}({inside})", condition, f"OVER {_window(node.over)}" if node.over else "")


def _window(node: ast.Window | ast.Name) -> str:
    def edge(edge: ast.FrameEdge) -> str:
        distance = expression_text(edge.offset) if edge.offset else "UNBOUNDED" * (edge.side != "current row")
        return _words(distance, edge.side.upper())

    if isinstance(node, ast.Name):
        return quote_identifier(node.text)
    base = quote_identifier(node.base.text) if node.base else None
    base = f'"{base}"' if base in ("partition", "rows", "range", "groups") else base  # only here are they keywords
    parts = [base, _clause("PARTITION BY", *node.partition_by), _order(node.order_by)]
    if frame := node.frame:
        parts.append(f"{frame.unit.upper()} BETWEEN {edge(frame.start)} AND {edge(frame.end)}")
        parts.append(frame.exclude and f"EXCLUDE {frame.exclude.upper()}")
    return f"({_words(*parts)})"


# Queries


def query_text(query: ast.Query, between: str = " ") -> str:
    """`between` parts the outermost clauses."""
    match body := query.body:
        case ast.Select():
            clauses = _select(body)
        case ast.Values():
            clauses = ["VALUES " + ", ".join(f"({_list(row)})" for row in each_row(body))]
        case ast.SetOperation():
            operator = _words(body.operator.upper(), "ALL" * body.keeps_duplicates)
            clauses = [_side(body.left, between), operator, _side(body.right, between)]
    limit = _clause("LIMIT", query.limit)
    if query.limit and query.with_ties:
        limit = f"FETCH FIRST ({expression_text(query.limit)}) ROWS WITH TIES"
    after = [_order(query.order_by), _clause("OFFSET", query.offset), limit, *map(_locking, query.locks)]
    return between.join(filter(None, [_with(query.with_), *clauses, *after]))


def _locking(node: ast.Locking) -> str:
    tables = ", ".join(quote_identifier(name.text) for name in node.tables)
    return _words("FOR", node.mode.upper(), tables and f"OF {tables}", node.if_held.upper() * (node.if_held != "wait"))


def _side(query: ast.Query, between: str) -> str:
    is_bare = not isinstance(query.body, ast.SetOperation) and query == ast.Query(query.body, span=query.span)
    return query_text(query, between) if is_bare else f"({query_text(query, between)})"


def _with(node: ast.With | None) -> str:
    def definition(table: ast.CommonTable) -> str:
        hint = {None: "", True: "MATERIALIZED ", False: "NOT MATERIALIZED "}[table.materialized]
        return f"{_alias(table.name.text, table.columns)} AS {hint}({query_text(table.query)})"

    return f"WITH {'RECURSIVE ' * node.recursive}{', '.join(map(definition, node.tables))}" if node else ""


def _select(node: ast.Select) -> list[str]:
    targets = [
        _words(expression_text(target.expression), target.alias and f"AS {quote_identifier(target.alias)}")
        for target in node.targets
    ]
    distinct = f"DISTINCT ON ({_list(node.distinct_on)})" if node.distinct_on else "DISTINCT" * node.distinct
    keys = [f"ROLLUP ({_list(k.items)})" if isinstance(k, ast.Rollup) else expression_text(k) for k in node.group_by]
    windows = [f"{_window(name)} AS {_window(window)}" for name, window in node.windows]
    return [
        _words("SELECT", distinct, ", ".join(targets)),
        f"FROM {_source(node.source)}" if node.source else "",
        _clause("WHERE", node.where),
        f"GROUP BY {', '.join(keys)}" if keys else "",
        _clause("HAVING", node.having),
        f"WINDOW {', '.join(windows)}" if windows else "",
    ]


def _source(node: ast.FromItem) -> str:
    match node:
        case ast.FromTable():
            text = quote_path(node.table.schema, node.table.name)
        case ast.FromFunction():
            text = _call(node.call) + " WITH ORDINALITY" * node.with_ordinality
        case ast.FromQuery():
            text = "LATERAL " * node.lateral + f"({query_text(node.query)})"
        case ast.Join():
            text = f"({_join(node)})" if node.alias else _join(node)
    return f"{text} AS {_alias(node.alias.name, node.alias.columns)}" if node.alias else text


def _join(node: ast.Join) -> str:
    condition = _clause("ON", node.on) or ("USING" + quote_names(name.text for name in node.using)) * bool(node.using)
    kind = node.kind.upper() if node.kind != "inner" else "" if condition or node.natural else "CROSS"
    right = f"({_join(node.right)})" if isinstance(node.right, ast.Join) and not node.right.alias else None
    return _words(_source(node.left), "NATURAL" * node.natural, kind, "JOIN", right or _source(node.right), condition)


def _alias(name: str, columns: Iterable[ast.Name]) -> str:
    return quote_identifier(name) + quote_names(column.text for column in columns)


def _order(items: Iterable[ast.OrderItem]) -> str:
    nulls = {None: "", True: "NULLS FIRST", False: "NULLS LAST"}
    keys = [_words(expression_text(key.expression), "DESC" * key.descending, nulls[key.nulls_first]) for key in items]
    return f"ORDER BY {', '.join(keys)}" if keys else ""


def _clause(keyword: str, *nodes: ast.Expression | None) -> str:
    listed = _list(filter(None, nodes))
    return listed and f"{keyword} {listed}"


def _list(nodes: Iterable[ast.Expression]) -> str:
    return ", ".join(map(expression_text, nodes))


def _words(*words: str | None) -> str:
    return " ".join(filter(None, words))
