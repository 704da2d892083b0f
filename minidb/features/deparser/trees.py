"""Walking syntax trees, and checking that the printer loses no part of one.

The printer has a line for each field of each node. If somebody adds a field and forgets that line, a view that uses it
would work, but would be dumped without it, and come back from the dump with another meaning. So before the catalog
stores a tree, the tree makes a *round trip*: it is printed, the text is parsed, and the two trees are compared.

    tree  --print-->  text  --parse-->  tree'        If tree' differs from tree, the statement is refused.
"""

from collections.abc import Callable
from operator import is_
from typing import Any

from attrs import evolve, fields

from minidb.features.deparser.printer import PRINTER_HINT, query_text, type_name_text
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import parse


def map_nodes(tree: Any, change: Callable[[ast.Node], ast.Node]) -> Any:
    """Return a tree with `change` applied to each node, from the leaves up. Unchanged nodes are shared, not copied."""
    if isinstance(tree, tuple):
        items = tuple([map_nodes(item, change) for item in tree])
        return tree if all(map(is_, items, tree)) else items
    if not isinstance(tree, ast.Node):
        return tree
    changed = {}
    for name in _field_names(tree):
        old = getattr(tree, name)
        new = map_nodes(old, change)
        if new is not old:
            changed[name] = new
    return change(evolve(tree, **changed) if changed else tree)


def _field_names(node: ast.Node) -> list[str]:
    """A node's span is left out. It is not part of what the node means."""
    return [part.name for part in fields(type(node)) if part.eq]


def check_round_trip(tree: ast.Node) -> None:
    """Raise an error unless the text of a query or an expression parses to the same tree."""
    if isinstance(tree, ast.Expression):
        select = ast.Select((ast.Target(tree, span=tree.span),), span=tree.span)
        tree = ast.Query(select, span=tree.span)
    assert isinstance(tree, ast.Query)

    text = query_text(tree)
    try:
        (parsed,) = parse(text)
    except SqlError as error:
        if error.state is not SqlState.SYNTAX_ERROR:
            raise
        raise _refusal(f"its text does not parse: {error.message}", text, tree) from None

    if parsed == tree:
        return
    difference = _first_difference(map_nodes(tree, _normalized), map_nodes(parsed, _normalized))
    if difference:
        node, field_name = difference
        raise _refusal(f'its text loses the field "{field_name}" of {type(node).__name__}', text, node)


def _first_difference(node: ast.Node, other: ast.Node) -> tuple[ast.Node, str] | None:
    """Compare two nodes of one class. Return the innermost node that has a different field, and that field's name."""
    for name in _field_names(node):
        mine, theirs = _flattened(getattr(node, name)), _flattened(getattr(other, name))
        if len(mine) != len(theirs):
            return node, name
        for left, right in zip(mine, theirs, strict=True):
            if isinstance(left, ast.Node) and type(left) is type(right):
                if difference := _first_difference(left, right):
                    return difference
            elif left != right:
                return node, name
    return None


def _flattened(value: Any) -> list[Any]:
    """Return the nodes and plain values in a field. Each tuple is replaced by its length and its items."""
    if isinstance(value, tuple):
        return [len(value), *(leaf for item in value for leaf in _flattened(item))]
    return [value]


def _normalized(node: ast.Node) -> ast.Node:
    """Remove the differences that change no meaning, such as the spelling of a type or the nesting of ANDs."""
    match node:
        case ast.TypeName():
            return evolve(node, name=type_name_text(node), modifiers=(), is_array=False, schema=None)
        case ast.Target(alias=""):  # MySQL gives this alias to `SELECT ''`, and no name can refer to it
            return evolve(node, alias=None)
        case ast.Logical(operands=(only,)):
            return only
        case ast.Logical():
            operands: list[ast.Expression] = []
            for operand in node.operands:
                if isinstance(operand, ast.Logical) and operand.operator == node.operator:
                    operands += operand.operands
                else:
                    operands.append(operand)
            return evolve(node, operands=tuple(operands))
    return node


def _refusal(fault: str, text: str, place: ast.Node) -> SqlError:
    return SqlError(
        SqlState.FEATURE_NOT_SUPPORTED,
        f"cannot store this definition, because {fault}",
        place.span,
        detail=f"A dump would contain: {text}",
        hint=PRINTER_HINT,
    )
