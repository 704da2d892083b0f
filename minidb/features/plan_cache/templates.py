"""Templates: statements that differ only in their literals share one syntax tree, and so one cached plan.

Many programs send the same statement again and again, with the values written into its text:

    SELECT name FROM student WHERE id = 3 ORDER BY 1
    SELECT name FROM student WHERE id = 41 ORDER BY 1

One regular expression cuts out the numbers and strings, and the text that is left is the cache's key. When a key comes
a second time, its syntax tree becomes a *template*, in which literals have been replaced by parameters:

    SELECT name FROM student WHERE id = $1 ORDER BY 1

Not every literal is a mere value. The 1 of ORDER BY names a column. So a literal becomes a parameter only in a few safe
places, and any other must be the same as in the template. The regular expression does not have to be as exact as the
lexer: what it finds in a comment is not a literal of the tree, and so must be the same too.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from attrs import evolve

from minidb.features.plan_cache.generic_plans import GenericPlans
from minidb.kernel.binder.expressions import number_constant
from minidb.kernel.errors import Span
from minidb.kernel.executor.operator import Context
from minidb.kernel.parser import ast
from minidb.kernel.session.prepared import MakeScope, Parse, Plan, Prepared, StatementCache
from minidb.kernel.session.session import Session
from minidb.kernel.session.state import SessionState
from minidb.kernel.settings import SWITCH, add_setting
from minidb.kernel.types.base import TypedValue
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import UNKNOWN

LITERAL = re.compile(r"('[^'\0\ud800-\udfff]*'|(?<![\w$.])[0-9]{1,18}(?:\.[0-9]{1,18})?)")
LONGEST_TEXT = 2_000
MOST_TEMPLATES = 256
SAFE_OPERATORS = ("=", "<>", "<", "<=", ">", ">=", "+", "-", "*")


class Literal(NamedTuple):
    """A number or a string in the text of a template."""

    text: str
    end: int
    """Where it ends in that text."""
    sign: str | None = None
    """None if it is not a parameter. Otherwise "-" if the grammar has joined a minus sign to it, or else ""."""


class Template(NamedTuple):
    tree: ast.Statement
    literals: list[Literal]
    plans: GenericPlans

    def fill(self, texts: list[str]) -> Prepared | None:
        """Return the statement that has these literals, or None if they do not fit the template."""
        values = []
        for text, literal in zip(texts, self.literals, strict=True):
            if literal.sign is None:
                if text != literal.text:
                    return None
            elif (text[0] == "'") != (literal.text[0] == "'"):
                return None
            else:
                values.append(_value(literal.sign + text))
        return FilledTemplate(self, texts, values)


class FilledTemplate(Prepared):
    """A statement that shares the tree and the plans of a template, and has literals of its own."""

    def __init__(self, template: Template, texts: list[str], values: list[TypedValue]) -> None:
        super().__init__(template.tree)
        self.literals = values
        self.cached_plans = template.plans
        self._template = template
        self._texts = texts

    def span_in_text(self, span: Span) -> Span:
        return Span(self._moved(span.start), self._moved(span.end))

    def _moved(self, place: int) -> int:
        """Turn a position in the template's text into one in the text that has these literals."""
        pairs = zip(self._texts, self._template.literals, strict=True)
        return place + sum(len(text) - len(literal.text) for text, literal in pairs if literal.end <= place)


class PlanCache(StatementCache):
    """The templates of one session."""

    def __init__(self, state: SessionState) -> None:
        super().__init__(state)
        self._templates: dict[tuple[str, ...], Template | None] = {}
        """None stands for a key that has come only once."""

    def plan(self, statement: Prepared, context: Context, make_scope: MakeScope) -> Plan | None:
        plans: GenericPlans = statement.cached_plans or GenericPlans(statement.tree)
        statement.cached_plans = plans
        return plans.find(context, make_scope)

    def statements(self, sql: str, parse: Parse) -> list[Prepared]:
        """Return the statements of a text. `parse` is called only if no template fits."""
        if len(sql) > LONGEST_TEXT or not self.state.settings["enable_plan_cache"]:
            return super().statements(sql, parse)

        pieces = LITERAL.split(sql)  # text, literal, text, literal, ..., text
        key, texts = tuple(pieces[0::2]), pieces[1::2]
        template = self._templates.get(key)
        statement = template.fill(texts) if template else None
        if statement:
            return [statement]

        trees = parse(sql)
        is_repeated = key in self._templates and len(trees) == 1
        self._templates[key] = _make_template(sql, trees[0]) if is_repeated else None
        if len(self._templates) > MOST_TEMPLATES:
            del self._templates[next(iter(self._templates))]  # the oldest
        return [Prepared(tree) for tree in trees]


Session.cache_class = PlanCache
add_setting("enable_plan_cache", True, SWITCH, "Texts that differ only in their literals share a plan.")


def _value(text: str) -> TypedValue:
    """Give a literal the type and the value that the binder would give it."""
    if text[0] == "'":
        return TypedValue(UNKNOWN, text[1:-1])
    if len(text) < 10 and "." not in text:
        return TypedValue(INTEGER, int(text))
    constant = number_constant(ast.Number(text, span=Span(0, 0)))
    return TypedValue(constant.type, constant.value)


def _make_template(sql: str, tree: ast.Statement) -> Template:
    literals = {match.end(): Literal(match[0], match.end()) for match in LITERAL.finditer(sql)}
    numbers: dict[int, int] = {}  # by the end of each literal that is a parameter

    def note(node: ast.Expression) -> ast.Expression:
        literal = literals.get(node.span.end)
        if literal and "$" not in sql:  # a statement that has parameters of its own keeps their numbers
            written = sql[node.span.start : node.span.end]
            is_number = isinstance(node, ast.Number) and node.text == written
            is_string = isinstance(node, ast.String) and f"'{node.value}'" == written
            if (is_number or is_string) and written in (literal.text, "-" + literal.text):
                literals[literal.end] = literal._replace(sign=written.removesuffix(literal.text))
        return node

    def replace(node: ast.Expression) -> ast.Expression:
        is_literal = isinstance(node, ast.Number | ast.String) and node.span.end in numbers
        return ast.Parameter(numbers[node.span.end], span=node.span) if is_literal else node

    _at_safe_places(tree, note)
    for literal in literals.values():
        if literal.sign is not None:
            numbers[literal.end] = len(numbers) + 1
    tree = _at_safe_places(tree, replace)
    return Template(tree, list(literals.values()), GenericPlans(tree))


def _at_safe_places(tree: ast.Statement, change: Callable[[ast.Expression], ast.Expression]) -> ast.Statement:
    """Apply `change` at each place where a literal is a mere value.

    These are the cells of an INSERT, the values of SET, and what stands beside a column in an operation. Joins are
    left alone, because their best plan depends much more on the values.
    """

    def beside_columns(node: ast.Expression) -> ast.Expression:
        match node:
            case ast.Logical():
                return evolve(node, operands=tuple(map(beside_columns, node.operands)))
            case ast.Operation(operator, (ast.ColumnName() as column, value)) if operator in SAFE_OPERATORS:
                return evolve(node, operands=(column, change(value)))
            case ast.Between(operand=ast.ColumnName()):
                return evolve(node, low=change(node.low), high=change(node.high))
        return node

    match tree:
        case ast.Query(body=ast.Select(source=ast.FromTable(), where=ast.Expression() as where) as select):
            return evolve(tree, body=evolve(select, where=beside_columns(where)))
        case ast.Insert(source=ast.Query(body=ast.Values(rows=(tuple() as row,)) as values) as query):
            return evolve(tree, source=evolve(query, body=evolve(values, rows=(tuple(map(change, row)),))))
        case ast.Update(source=None, where=ast.Expression() as where):
            assignments = tuple(evolve(item, value=change(beside_columns(item.value))) for item in tree.assignments)
            return evolve(tree, assignments=assignments, where=beside_columns(where))
        case ast.Delete(source=None, where=ast.Expression() as where):
            return evolve(tree, where=beside_columns(where))
    return tree
