"""Expressions for the row executor. Each one is compiled, once for a plan, into a Python function of a row.

An expression is a tree. Walking that tree for every row would ask each node again what kind it is. Instead, each
node becomes a closure that calls the closures of its arguments. So `year + 1` becomes, in effect:

    read_year = lambda row, context: row[2]
    one       = lambda row, context: 1
    add       = lambda row, context: read_year(row, context) + one(row, context)

NULL is None. The common operators have a *value body*, which works on single values and is registered beside the
body that works on columns. Any other expression is evaluated by the batch executor's code, on a batch of one row.
"""

from collections.abc import Callable, Sequence
from functools import singledispatch
from typing import Any, TypeAlias

from minidb.kernel.executor.batches.scans import KeyRange
from minidb.kernel.expressions.conditional import Logical
from minidb.kernel.expressions.nodes import Cast, Collate, Constant, Expression, FunctionCall, InputColumn
from minidb.kernel.expressions.registry import CONTEXT_ARGUMENTS, VALUE_BODIES, Context, find_value_cast
from minidb.kernel.types.batch import Row, RowBatch
from minidb.kernel.types.collated import CollatedText
from minidb.kernel.types.text import UNKNOWN

RowFunction: TypeAlias = Callable[[Row, Context], Any]


def compile_expression(expression: Expression) -> RowFunction:
    """Return a function that computes the expression's value for a row."""
    if needs_batch(expression):
        return _on_batch_of_one(expression)
    return compile_node(expression)


def compile_all(expressions: Sequence[Expression]) -> tuple[RowFunction, ...]:
    return tuple([compile_expression(expression) for expression in expressions])


def compile_conditions(conditions: Sequence[Expression]) -> RowFunction:
    """Return a function that says whether a row passes all the conditions. It stops at the first that is not true."""
    tests = compile_all(conditions)
    if len(tests) == 1:
        return tests[0]
    return lambda row, context: all(test(row, context) for test in tests)


def needs_batch(node: Expression) -> bool:
    """Say whether this node, leaving its arguments aside, can only be evaluated on a batch."""
    if type(node) not in compile_node.registry:
        return True
    return (type(node) is FunctionCall or type(node) is Cast) and _value_body(node) is None


def _value_body(node: FunctionCall | Cast) -> Callable[..., Any] | None:
    if isinstance(node, Cast):
        return find_value_cast(node.arguments[0].type, node.type, node.convert)
    if any(isinstance(argument.type, CollatedText) for argument in node.arguments):
        return None  # Python compares strings only as the C collation does
    return VALUE_BODIES.get(node.function)


@singledispatch
def compile_node(node: Expression) -> RowFunction:
    """Extension point: compile one kind of node. A kind that is not registered runs on a batch of one row."""
    return _on_batch_of_one(node)


def _on_batch_of_one(expression: Expression) -> RowFunction:
    """The batch needs the types of only those columns that the expression reads."""
    types = {node.index: node.type for node in expression.walk() if isinstance(node, InputColumn)}

    def evaluate(row: Row, context: Context) -> Any:
        batch = RowBatch([row], [types.get(index, UNKNOWN) for index in range(len(row))])
        return expression.evaluate(batch, context).to_list()[0]

    return evaluate


@compile_node.register
def _constant(node: Constant) -> RowFunction:
    value = node.type.as_stored(node.value)
    return lambda row, context: value


@compile_node.register
def _column(node: InputColumn) -> RowFunction:
    index = node.index
    return lambda row, context: row[index]


@compile_node.register
def _collate(node: Collate) -> RowFunction:
    return compile_expression(node.arguments[0])


@compile_node.register(FunctionCall)
@compile_node.register(Cast)
def _call(node: FunctionCall | Cast) -> RowFunction:
    """Most functions are *strict*: if any argument is NULL, the result is NULL and the body is not called."""
    body = _value_body(node)
    assert body is not None
    arguments = compile_all(node.arguments)
    is_strict = isinstance(node, Cast) or node.function.strict
    getters = _context_arguments(node)

    def call(row: Row, context: Context) -> Any:
        values = [argument(row, context) for argument in arguments]
        if is_strict and None in values:
            return None
        if getters:
            return body(*values, **{name: get(context) for name, get in getters.items()})
        return body(*values)

    if len(arguments) != 2 or getters or not is_strict:
        return call
    left, right = arguments

    def operator(row: Row, context: Context) -> Any:
        """This is `call` for the commonest case, in which it needs no list."""
        a, b = left(row, context), right(row, context)
        return None if a is None or b is None else body(a, b)

    return operator


def _context_arguments(node: FunctionCall | Cast) -> dict[str, Callable[[Context], Any]]:
    """Some bodies also take keyword arguments from the statement's context, as `now()` takes the clock."""
    if isinstance(node, Cast):
        return {"context": CONTEXT_ARGUMENTS["context"]} if node.reads_session else {}
    return {name: CONTEXT_ARGUMENTS[name] for name in node.function.extras if name in CONTEXT_ARGUMENTS}


@compile_node.register
def _logical(node: Logical) -> RowFunction:
    """One true argument decides OR, and one false argument decides AND. Otherwise any NULL makes the result NULL."""
    arguments = compile_all(node.arguments)
    deciding_value = node.is_or

    def logical(row: Row, context: Context) -> bool | None:
        result: bool | None = not deciding_value
        for argument in arguments:
            value = argument(row, context)
            if value is None:
                result = None
            elif value == deciding_value:
                return deciding_value
        return result

    return logical


@compile_node.register
def _key_range(node: KeyRange) -> RowFunction:
    arguments = compile_all(node.arguments)
    return lambda row, context: (node.index, node.operators, [argument(row, context) for argument in arguments])
