"""The syntax of OVER, which says what rows a window function sees, and of the WINDOW clause, which names windows."""

from typing import Literal

from attrs import evolve

from minidb.features.deparser.printer import join_words, keyword_text, node_text, order_text
from minidb.features.deparser.restating import QueryHistory, restate_clause
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import nodes_in
from minidb.kernel.parser.grammar import add_precedence
from minidb.kernel.parser.grammar.expressions import Expressions, Ordering
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.parser.rules import Located, passing, phrase, rule
from minidb.kernel.records import syntax_node

# In a window, these words are keywords if they can be, and names otherwise.
add_precedence("UNBOUNDED", same_as="SET")
add_precedence("right PARTITION ROWS RANGE GROUPS PRECEDING FOLLOWING", tighter_than="BETWEEN")

Side = Literal["preceding", "current row", "following"]
Unit = Literal["rows", "range", "groups"]
Exclusion = Literal["current row", "group", "ties"]


@syntax_node
class FrameEdge(ast.Node):
    side: Side
    offset: ast.Expression | None = None
    """None for UNBOUNDED, and for the current row."""


@syntax_node
class FrameClause(ast.Node):
    unit: Unit
    start: FrameEdge
    end: FrameEdge
    exclude: Exclusion | None = None


@syntax_node
class WindowDefinition(ast.Node):
    base: ast.Name | None = None
    """A named window that this one adds to."""
    partition_by: Expressions = ()
    order_by: Ordering = ()
    frame: FrameClause | None = None


@syntax_node
class CallOver(ast.Expression):
    """`call OVER window`. Its span is that of the call."""

    call: ast.Call
    window: WindowDefinition | ast.Name


NamedWindows = tuple[tuple[ast.Name, WindowDefinition], ...]


@syntax_node
class WindowClause(ast.Clause):
    windows: NamedWindows


# Parsing

EXCLUSION = phrase("exclusion: EXCLUDE (@CURRENT @ROW | @GROUP | @TIES | NO OTHERS)")
NAMED_WINDOW = passing("named_window: name AS window")


@rule("select_clause: WINDOW named_window,...")
def window_clause(span: Span, windows: NamedWindows) -> WindowClause:
    return WindowClause(windows, span=span)


@rule("primary: filtered_call OVER (name | window)")
def window_call(span: Span, call: ast.Call, window: ast.Name | WindowDefinition) -> CallOver:
    return CallOver(call, window, span=call.span)


@rule("window: '(' [name] [PARTITION BY expression,...] [order_by] [frame] ')'")
def window(
    span: Span, base: ast.Name | None, partition_by: Expressions, order_by: Ordering | None, frame: FrameClause | None
) -> WindowDefinition:
    return WindowDefinition(base, partition_by, order_by or (), frame, span=span)


@rule("frame: @(ROWS | RANGE | GROUPS) (frame_edge | BETWEEN frame_edge AND frame_edge) [exclusion]")
def frame(
    span: Span, unit: Located[Unit], start: FrameEdge, end: FrameEdge | None, exclusion: Exclusion | None
) -> FrameClause:
    return FrameClause(unit.value, start, end or FrameEdge("current row", span=span), exclusion or None, span=span)


@rule("frame_edge: ((expression | UNBOUNDED) @(PRECEDING | FOLLOWING) | CURRENT ROW)")
def frame_edge(span: Span, offset: ast.Expression | None, side: Located[Side] | None) -> FrameEdge:
    return FrameEdge(side.value if side else "current row", offset, span=span)


# Printing


@node_text.register
def _call_text(node: CallOver) -> str:
    return f"{node_text(node.call)} OVER {_window_text(node.window)}"


@node_text.register
def _clause_text(clause: WindowClause) -> str:
    definitions = [f"{_window_text(name)} AS {_window_text(window)}" for name, window in clause.windows]
    return f"WINDOW {', '.join(definitions)}" if definitions else ""


def _window_text(node: WindowDefinition | ast.Name) -> str:
    if isinstance(node, ast.Name):
        return quote_identifier(node.text)
    base = quote_identifier(node.base.text) if node.base else None
    if base in ("partition", "rows", "range", "groups"):  # only here are these words keywords
        base = f'"{base}"'
    parts = [base, keyword_text("PARTITION BY", *node.partition_by), order_text(node.order_by)]
    if frame := node.frame:
        parts.append(f"{frame.unit.upper()} BETWEEN {_edge_text(frame.start)} AND {_edge_text(frame.end)}")
        parts.append(frame.exclude and f"EXCLUDE {frame.exclude.upper()}")
    return f"({join_words(*parts)})"


def _edge_text(edge: FrameEdge) -> str:
    distance = node_text(edge.offset) if edge.offset else "UNBOUNDED" * (edge.side != "current row")
    return join_words(distance, edge.side.upper())


@restate_clause.register
def _drop_unused_windows(clause: WindowClause, query: ast.Query, history: QueryHistory) -> WindowClause:
    """A window that no call uses is never bound, so it may name columns that do not exist."""
    select = query.body
    assert isinstance(select, ast.Select)
    users = [*select.targets, *query.order_by, *(other for other in select.clauses if other is not clause)]
    nodes = [node for user in users for node, _ in nodes_in(user)]
    used: set[object] = {node.window for node in nodes if isinstance(node, CallOver)}
    used |= {node.base for node in nodes if isinstance(node, WindowDefinition)}
    for name, definition in reversed(clause.windows):
        if name in used:
            used.add(definition.base)
    return evolve(clause, windows=tuple(pair for pair in clause.windows if pair[0] in used))
