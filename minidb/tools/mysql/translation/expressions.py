"""The list of what an expression may contain on MySQL's port, and what each part becomes."""

from collections.abc import Callable
from typing import NoReturn

from attrs import evolve, frozen

from minidb.extend.functions import is_user_defined
from minidb.features.arrays.grammar import ArrayList, ArrayQuery, Subscript
from minidb.features.comparisons.grammar import IsDistinct, Quantified, SymmetricBetween
from minidb.features.conditionals.syntax import CaseWhen, InList
from minidb.features.rollup import GroupingCall
from minidb.features.row_values import Row
from minidb.features.windows.grammar import CallOver, WindowDefinition
from minidb.kernel.errors import unsupported
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression, nodes_in
from minidb.tools.mysql.charsets import engine_collation
from minidb.tools.mysql.translation.conversions import FUNCTIONS
from minidb.tools.mysql.translation.dates import UNITS
from minidb.tools.mysql.translation.operators import COMPARISONS

OPERATORS = COMPARISONS | {
    "+": "add", "-": "subtract", "*": "multiply", "/": "divide", "div": "div", "%": "mod", "mod": "mod",
    "&": "bitwise_and", "|": "bitwise_or", "^": "bitwise_xor", "<<": "shift_left", ">>": "shift_right",
    "<=>": "null_safe_equal", "xor": "xor", "regexp": "regexp",
}  # fmt: skip
_CASTS = {"signed", "unsigned", "int", "integer", "decimal", "double", "char", "binary", "date", "datetime", "time"}
_DATE_ARITHMETIC = {"date_add": "date_add", "adddate": "date_add", "date_sub": "date_sub", "subdate": "date_sub"}

_SPREADS = {name: name for name in ("stddev_pop", "stddev_samp", "var_pop", "var_samp")}
_SPREADS |= {"std": "stddev_pop", "stddev": "stddev_pop", "variance": "var_pop"}
AGGREGATES = {"count", "sum", "avg", "min", "max", "group_concat", *_SPREADS}
_RANKS = {"row_number", "rank", "dense_rank", "ntile"}
_NEIGHBOURS = {"lag", "lead", "first_value", "last_value", "nth_value"}

_CONDITIONS = {f"mysql_{name}" for name in (*COMPARISONS.values(), "between", "in", "like")}
LEAVES = ast.Number | ast.String | ast.Keyword | ast.Parameter | ast.ColumnName | ast.Default


def form(name: str, place: ast.Node, *arguments: Expression) -> ast.Call:
    return ast.Call(f"mysql_{name}", arguments, span=place.span)


def proposed_name(column: str) -> str:
    """In ON DUPLICATE KEY UPDATE, `VALUES(a)` is a column of the row that the INSERT proposed."""
    return f"VALUES({column})"


def refuse(feature: str, place: ast.Node) -> NoReturn:
    raise unsupported(f"{feature} on MySQL's port", place.span)


@frozen
class ExpressionTranslator:
    query: Callable[[ast.Query], ast.Query]
    """Translates a subquery."""
    sums_as_shown: bool

    def translate(self, node: Expression) -> Expression:  # noqa: C901 - one case for each kind of node
        check_interrupts()
        translate = self.translate
        match node:
            case _ if isinstance(node, LEAVES):
                return node
            case ast.Operation():
                return self._operation(node)
            case ast.Logical():
                return evolve(node, operands=tuple([self.condition(operand) for operand in node.operands]))
            case ast.Not():
                return evolve(node, operand=self.condition(node.operand))
            case ast.Is(operand, "null" | "unknown"):
                return evolve(node, operand=translate(operand), test="null")
            case ast.Is():
                return evolve(node, operand=self.condition(node.operand))
            case ast.Between(operand, low, high):
                return form("between", node, translate(operand), translate(low), translate(high))
            case InList(Row() as row, items):
                # MariaDB finds one type for each column of the list, so the rows must agree.
                shapes = {tuple(map(type, item.items)) for item in items if isinstance(item, Row)}
                if len(shapes) != 1 or not {*shapes.pop()} <= {ast.Number, ast.String, ast.Parameter}:
                    refuse("IN with rows of anything but literals of the same kinds", node)
                tests = [ast.Operation("=", (row, item), span=node.span) for item in items]
                return ast.Logical("or", tuple(map(translate, tests)), span=node.span)
            case InList():
                return form("in", node, translate(node.operand), *map(translate, node.items))
            case CaseWhen():
                return self._case(node)
            case ast.Cast():
                return self._cast(node)
            case ast.Collate():
                collation = evolve(node.collation, text=engine_collation(node.collation.text))
                return evolve(node, operand=translate(node.operand), collation=collation)
            case CallOver(call, window):
                return self._call(call, self.window(window) if isinstance(window, WindowDefinition) else window)
            case ast.Call():
                return self._call(node)
            case ast.Subquery():
                return _keeping_digits(evolve(node, query=self.query(node.query)))
            case ast.Exists():
                return evolve(node, query=self.query(node.query))
            case ast.InQuery(operand, query):
                return evolve(node, operand=self._values(operand), query=self.query(query))
            case Quantified(operator, operand, _, ast.Query() as query) if operator in COMPARISONS:
                return evolve(node, operand=self._values(operand), source=self.query(query))
        refuse(_FOREIGN_SYNTAX.get(type(node), "this expression"), node)

    def condition(self, node: Expression) -> Expression:
        translated = self.translate(node)
        is_boolean = isinstance(translated, ast.Logical | ast.Not | ast.Is | ast.Exists | ast.InQuery | Quantified)
        if is_boolean or (isinstance(translated, ast.Call) and translated.name in _CONDITIONS):
            return translated
        return form("true", node, translated)

    def key(self, node: Expression) -> Expression:
        """A value that may be sorted or grouped, and so needs a collation."""
        return node if isinstance(node, ast.ColumnName) else form("key", node, self.translate(node))

    def _sort_key(self, node: Expression) -> Expression:
        return form("sort_key", node, self.translate(node))

    def order(self, item: ast.OrderItem, key: Expression) -> ast.OrderItem:
        """NULL is the least value."""
        nulls_first = not item.descending if item.nulls_first is None else item.nulls_first
        return evolve(item, expression=key, nulls_first=nulls_first)

    def window(self, node: WindowDefinition) -> WindowDefinition:
        edges = (node.frame.start, node.frame.end) if node.frame else ()
        if any(edge.offset and not isinstance(edge.offset, ast.Number) for edge in edges):
            refuse("a frame whose offset is not a number", node)
        order_by = tuple(self.order(item, self._sort_key(item.expression)) for item in node.order_by)
        return evolve(node, partition_by=tuple(map(self.key, node.partition_by)), order_by=order_by)

    def _values(self, node: Expression) -> Expression:
        """One value or a row of them, to be compared with the rows of a subquery."""
        if isinstance(node, Row):
            return evolve(node, items=tuple(map(self._values, node.items)))
        return node if isinstance(node, ast.ColumnName) else form("value", node, self.translate(node))

    def _operation(self, node: ast.Operation) -> Expression:
        translate = self.translate
        match node.operator, node.operands:
            case "+", (operand,):
                return translate(operand)
            case "-", (operand,):
                return form("negate", node, translate(operand))
            case "!", (operand,):
                return ast.Not(self.condition(operand), span=node.span)
            case ("+", (ast.Call("interval") as interval, moment)) | ("+", (moment, ast.Call("interval") as interval)):
                return self._shifted("date_add", moment, *interval.arguments)
            case "-", (moment, ast.Call("interval") as interval):
                return self._shifted("date_sub", moment, *interval.arguments)
            case "~~", (text, ast.Call("like_escape", pattern_and_escape)):
                return form("like", node, translate(text), *map(translate, pattern_and_escape))
            case "~~", (text, pattern):
                return form("like", node, translate(text), translate(pattern))
            case "!~~", _:
                return ast.Not(self._operation(evolve(node, operator="~~")), span=node.span)
            case operator, (Row() as row, ast.Subquery() as subquery) if operator in COMPARISONS:
                return evolve(node, operands=(self._values(row), evolve(subquery, query=self.query(subquery.query))))
            case "=" | "<>", (Row(left), Row(right)) if len(left) == len(right):
                tests = [translate(evolve(node, operands=pair)) for pair in zip(left, right, strict=True)]
                return ast.Logical("and" if node.operator == "=" else "or", tuple(tests), span=node.span)
            case operator, (left, right) if operator in OPERATORS:
                return form(OPERATORS[operator], node, translate(left), translate(right))
        spelled = {"~~*": "ILIKE", "!~~*": "ILIKE", "!~": "SIMILAR TO"}.get(node.operator, node.operator)
        refuse(f"the operator {spelled}", node)

    def _case(self, node: CaseWhen) -> Expression:
        otherwise = node.otherwise or ast.Keyword(None, span=node.span)
        parts = [self.translate(part) for branch in (*node.branches, [otherwise]) for part in branch]
        if node.operand:
            return form("case_of", node, self.translate(node.operand), *parts)
        return form("case", node, *parts)

    def _cast(self, node: ast.Cast) -> Expression:
        """The grammar also makes a cast of a literal that has a type, such as `DATE '2024-01-02'` or `1e3`."""
        name, is_literal = node.type.name, node.span.end == node.operand.span.end
        if is_literal and name in ("bytea", "float8"):
            return node
        if is_literal and name in ("time", "timestamp"):
            return form(f"{name}_literal", node, node.operand)
        if name not in _CASTS:
            refuse(f"a cast to {name.upper()}", node.type)
        modifiers = [ast.Number(str(number), span=node.span) for number in node.type.modifiers]
        return form(f"cast_{name}", node, self.translate(node.operand), *modifiers)

    def _call(self, node: ast.Call, over: WindowDefinition | ast.Name | None = None) -> Expression:
        if node.filter:
            refuse("FILTER", node)
        if node.name in AGGREGATES or over:
            return self._aggregate(node, over)
        match node.name, node.arguments:
            case name, _ if is_user_defined(name):
                return evolve(node, arguments=tuple(map(self.translate, node.arguments)))
            case _ if node.star or node.distinct or node.order_by:
                pass
            case name, (moment, ast.Call("interval", (count, unit))) if name in _DATE_ARITHMETIC:
                return self._shifted(_DATE_ARITHMETIC[name], moment, count, unit)
            case "adddate" | "subdate", (moment, days):
                return self._shifted(_DATE_ARITHMETIC[node.name], moment, days, ast.String("day", span=node.span))
            case "timestampadd", (unit, count, moment):
                return self._shifted("date_add", moment, count, unit)
            case "timestampdiff", (unit, start, end):
                return form("timestampdiff", node, _unit(unit), self.translate(start), self.translate(end))
            case "values" | "value", (ast.ColumnName(name, None),):
                return ast.ColumnName(proposed_name(name), span=node.span)
            case "convert", (value, ast.ColumnName(name, None) as place):
                return self._cast(ast.Cast(value, ast.TypeName(name, span=place.span), span=node.span))
            case "extract", (unit, moment):
                return form(_unit(unit).value, node, self.translate(moment))
            case name, arguments if name in FUNCTIONS:
                return form(name, node, *map(self.translate, arguments))
        refuse(f"the function {node.name.upper()}", node)

    def _shifted(self, name: str, moment: Expression, count: Expression, unit: Expression) -> Expression:
        return form(name, moment, self.translate(moment), self.translate(count), _unit(unit))

    def _aggregate(self, node: ast.Call, over: WindowDefinition | ast.Name | None) -> Expression:
        def engine_call(name: str, *arguments: Expression) -> Expression:
            call = evolve(node, name=name, arguments=arguments)
            return CallOver(call, over, span=node.span) if over else call

        match node.name, node.arguments:
            case "group_concat", (_, *_) if not over:
                return self._group_concat(node)
            case _ if node.order_by:
                pass
            case "count", () | (_,):
                return engine_call("count", *map(self.key if node.distinct else self.translate, node.arguments))
            case "sum" | "avg", (value,):
                number = form("number", value, self.translate(value))
                total = form(
                    "total_as_shown" if self.sums_as_shown and not over else "total",
                    node,
                    engine_call("sum", number),
                )
                return total if node.name == "sum" else form("divide", node, total, engine_call("count", number))
            case name, (value,) if name in _SPREADS:
                return form("spread", node, engine_call(_SPREADS[name], form("number", value, self.translate(value))))
            case "min" | "max", (value,):
                extreme = engine_call(node.name, form("key", value, self.translate(value)))
                return form("chosen" if self.sums_as_shown or over else "extreme", node, extreme)
            case name, (value, *rest) if name in _NEIGHBOURS and len(rest) < 2:
                arguments = form("value", value, self.translate(value)), *map(self._values, rest)
                return form("chosen", node, engine_call(name, *arguments))
            case name, arguments if name in _RANKS:
                return engine_call(name, *map(self._values, arguments))
            case "percent_rank" | "cume_dist", ():
                return form("fraction", node, engine_call(node.name))
        refuse(f"this call of {node.name.upper()}", node)

    def _group_concat(self, node: ast.Call) -> Expression:
        values, separator = node.arguments, ast.String(",", span=node.span)
        match values:
            case (*others, ast.Call("separator", (ast.String() as separator,))):
                values = tuple(others)
        if node.distinct and len(values) > 1:
            refuse("GROUP_CONCAT of several DISTINCT values", node)
        if any(isinstance(item.expression, ast.Number) for item in node.order_by):
            refuse("a position in the ORDER BY of GROUP_CONCAT", node)
        text = form("listed", node, *map(self.translate, values))
        sorting = node.order_by or (ast.OrderItem(values[0], span=node.span),) * node.distinct
        if node.distinct:
            keys = [form("distinct_key", node, self.translate(item.expression)) for item in sorting]
        else:
            keys = [form("null_as_zero", node, self._sort_key(item.expression)) for item in sorting]
        order_by = tuple(map(self.order, sorting, keys))
        return evolve(node, name="string_agg", arguments=(text, separator), order_by=order_by)


_FOREIGN_SYNTAX: dict[type, str] = {
    IsDistinct: "IS DISTINCT FROM",
    SymmetricBetween: "BETWEEN SYMMETRIC",
    Row: "a row in this place",
    GroupingCall: "the function GROUPING",
    ast.Star: "a star in this place",
    **dict.fromkeys([ArrayList, ArrayQuery, Subscript, Quantified], "arrays"),
}


def _keeping_digits(subquery: ast.Subquery) -> Expression:
    """A subquery such as `(SELECT AVG(a) FROM t)` passes on the digits that its quotient does not show.

    One copy of it gives those digits. The other is bound only for its scale, and never runs.
    """
    match subquery.query:
        case ast.Query(ast.Select((target,), group_by=(), distinct=False) as select, order_by=()):
            divides = any(isinstance(node, ast.Call) and node.name == "mysql_divide" for node, _ in nodes_in(target))
            if divides and not any(isinstance(node, ast.Query) for node, _ in nodes_in(select)):
                exact = evolve(target, expression=form("unrounded", target, target.expression))
                query = evolve(subquery.query, body=evolve(select, targets=(exact,)))
                return form("shown_like", subquery, evolve(subquery, query=query), subquery)
    return subquery


def _unit(node: Expression) -> ast.String:
    """In TIMESTAMPDIFF the grammar takes a unit for the name of a column."""
    match node:
        case ast.String(word) | ast.ColumnName(word, None):
            if word not in UNITS:
                refuse(f"the unit {word.upper()}", node)
            return ast.String(word, span=node.span)
    refuse("this unit of time", node)
