"""Calls of nextval, currval and setval. A sequence that is named by a literal is looked up once, while binding."""

from minidb.features.sequences.sequence import Sequence, SequenceName, find_sequence
from minidb.kernel.binder.expressions import ExpressionBinder, add_binder, check_plain_call
from minidb.kernel.binder.overloads import call
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.types.text import TEXT


@add_binder(ast.Call)
def bind_sequence_call(node: ast.Call, binder: ExpressionBinder) -> Expression | None:
    """Return None for any other call, and for one without arguments."""
    if (argument := sequence_argument(node)) is None:
        return None
    check_plain_call(node)
    names = binder.scope.names
    first: Expression
    if isinstance(argument, ast.String):
        first = sequence_name(find_sequence(argument.value, names), names)
    else:
        first = binder.bind(argument)
    return call(node.name, first, *map(binder.bind, node.arguments[1:]))


def sequence_argument(node: ast.Node) -> ast.Expression | None:
    """If `node` is such a call, return the argument that names the sequence, without any cast to regclass."""
    match node:
        case ast.Call(name="nextval" | "currval" | "setval", arguments=(first, *_)):
            return first.operand if isinstance(first, ast.Cast) and first.type.name == "regclass" else first
    return None


def sequence_name(sequence: Sequence, names: Namespace) -> SequenceName:
    """The name includes the schema only if the search path would not find this sequence."""
    found = names.find(sequence.name)
    is_visible = found is not None and found.oid == sequence.oid
    parts = [sequence.name] if is_visible else [sequence.schema, sequence.name]
    return SequenceName(TEXT, str(sequence.oid), ".".join(map(quote_identifier, parts)))
