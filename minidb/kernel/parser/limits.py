"""How long and how deep a statement may be. Both are checked before the work that they protect."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from attrs import fields

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.guard import check_interrupts, paced
from minidb.kernel.parser import ast, scripts

MAX_CHARACTERS = 2**28
MAX_TOKENS = 5_000_000
"""A token costs a few hundred bytes by the time that it is bound, however short it is."""
MANY_TOKENS = 10_000
"""Only a text that has this many is counted, so a huge literal is not read twice."""
MAX_DEPTH = 2_000
"""Everything after the parser recurses over the tree."""

_ROUGH_TOKEN = re.compile(
    rf"""(['"]|/\*|{scripts.E_OR_DOLLAR_QUOTE})|{scripts.LINE_COMMENT}|\w[\w.$]*+|[^{scripts.WHITE_SPACE}]"""
)


def check_length(sql: str) -> None:
    if len(sql) > MAX_CHARACTERS:
        raise too_long(f"{MAX_CHARACTERS:,} characters")


def check_tokens(sql: str, position: int = 0, count: int = 0) -> None:
    """Count the rest of the tokens roughly, which is many times as fast as parsing them."""
    while len(sql) - position > MAX_TOKENS - count and (token := _ROUGH_TOKEN.search(sql, position)):
        position, count = token.end(), count + 1
        if count > MAX_TOKENS:
            raise too_long(f"{MAX_TOKENS:,} tokens")
        if count % 1024 == 0:
            check_interrupts()
        if token[1]:
            enclosed = scripts.read_enclosed(sql, token[1], position)
            position = enclosed.end if enclosed else len(sql)


def check_depth(statement: ast.Node) -> None:
    for node, depth in paced(nodes_in(statement)):
        if depth > MAX_DEPTH:
            message = f"the statement is nested more than {MAX_DEPTH:,} levels deep"
            hint = "Each operator in a chain such as a + b + c is a level. AND, OR and lists are not."
            raise SqlError(SqlState.STATEMENT_TOO_COMPLEX, message, node.span, hint=hint)


def nodes_in(root: ast.Node) -> Iterator[tuple[ast.Node, int]]:
    """Every node with its depth, found without recursion. A query and its body are one level."""
    waiting: list[tuple[Any, int]] = [(root, 1)]
    while waiting:
        part, depth = waiting.pop()
        if isinstance(part, tuple):
            waiting += [(item, depth) for item in part]
        elif isinstance(part, ast.Node):
            yield part, depth
            node_type: Any = type(part)
            below = depth if isinstance(part, ast.Query) else depth + 1
            waiting += [(getattr(part, name), below) for name in _parts_of(node_type)]


@cache
def _parts_of(node_type: Any) -> list[str]:
    return [field.name for field in fields(node_type) if field.name != "span"]


def too_long(limit: str) -> SqlError:
    hint = "Send it as several statements, or load the rows with COPY."
    return SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, f"the SQL text has more than {limit}", hint=hint)
