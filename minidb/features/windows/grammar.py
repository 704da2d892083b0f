"""OVER: which rows a window function sees."""

from typing import Literal

from attrs import evolve

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.calls import Expressions, Ordering
from minidb.kernel.parser.rules import Located, phrase, rule

Side = Literal["preceding", "current row", "following"]

EXCLUSION = phrase("exclusion: EXCLUDE (@CURRENT @ROW | @GROUP | @TIES | NO OTHERS)")


@rule("primary: filtered_call OVER (name | window)")
def window_call(span: Span, call: ast.Call, window: ast.Name | ast.Window) -> ast.Call:
    return evolve(call, over=window)


@rule("window: '(' [name] [PARTITION BY expression,...] [order_by] [frame] ')'")
def window(
    span: Span, base: ast.Name | None, partition_by: Expressions, order_by: Ordering | None, frame: ast.Frame | None
) -> ast.Window:
    return ast.Window(base, partition_by, order_by or (), frame, span=span)


@rule("frame: @(ROWS | RANGE | GROUPS) (frame_edge | BETWEEN frame_edge AND frame_edge) [exclusion]")
def frame(
    span: Span,
    unit: Located[Literal["rows", "range", "groups"]],
    start: ast.FrameEdge,
    end: ast.FrameEdge | None,
    exclusion: Literal["current row", "group", "ties", ""] | None,
) -> ast.Frame:
    return ast.Frame(unit.value, start, end or ast.FrameEdge("current row", span=span), exclusion or None, span=span)


@rule("frame_edge: ((expression | UNBOUNDED) @(PRECEDING | FOLLOWING) | CURRENT ROW)")
def frame_edge(span: Span, offset: ast.Expression | None, side: Located[Side] | None) -> ast.FrameEdge:
    return ast.FrameEdge(side.value if side else "current row", offset, span=span)
