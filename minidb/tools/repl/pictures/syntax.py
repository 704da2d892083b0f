r"""`\ast`: a statement's syntax tree. Nodes are taken apart by their fields, so a new kind needs nothing here."""

from collections.abc import Iterator

import attrs

from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import parse
from minidb.tools.repl.pictures.drawing import Branch, legend, tree
from minidb.tools.repl.shell import Shell


def draw(shell: Shell, sql: str) -> None:
    for statement in parse(sql, insert_shortcut=shell.session.settings.enable_insert_shortcut):
        tree(shell.output, _branch("", statement))
    legend(shell.output, "field: Node, as in minidb/kernel/parser/ast.py. Default values are left out.")


def _branch(role: str, node: ast.Node) -> Branch:
    name = type(node).__name__
    if isinstance(node, ast.LiteralRows):
        return Branch([role, (name, "bold cyan"), f" {len(node.columns[0])} rows, read straight into columns"])
    plain, children = "", []
    for field in attrs.fields(type(node)):
        value = getattr(node, field.name)
        if below := [_branch(f"{path}: ", child) for path, child in _nodes(field.name, value)]:
            children += below
        elif field.repr and value != field.default and value != ():
            plain += f" {field.name}={value!r}"
    return Branch([role, (name, "bold cyan"), (plain, "green")], children)


def _nodes(path: str, value: object) -> Iterator[tuple[str, ast.Node]]:
    if isinstance(value, ast.Node):
        yield path, value
    elif isinstance(value, tuple):
        for number, item in enumerate(value):
            yield from _nodes(f"{path}[{number}]", item)
