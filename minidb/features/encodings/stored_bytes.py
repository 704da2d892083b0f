"""Functions that look at bytes must see those that the table stores, although a batch holds UTF-8."""

from functools import partial

from attrs import evolve

from minidb.features.bytea import BYTEA
from minidb.features.encodings import to_encoding
from minidb.kernel.expressions.nodes import Cast, FunctionCall
from minidb.kernel.expressions.registry import Function, find_overload
from minidb.kernel.planner.collations import COLLATED_CALLS, Collator, derive
from minidb.kernel.types.base import Category
from minidb.kernel.types.collation import DEFAULT
from minidb.kernel.types.encodings import UTF8


def _on_stored_bytes(collator: Collator, call: FunctionCall) -> FunctionCall:
    if call.arguments[0].type.category is not Category.STRING:
        return call
    encoding = (derive(call.arguments).collation or DEFAULT).encoding or collator.default.encoding
    function = find_overload(call.function.name, (BYTEA,))
    if encoding is None or encoding == UTF8 or not isinstance(function, Function):
        return call
    stored = Cast(BYTEA, partial(to_encoding, encoding), explicit=False, arguments=call.arguments)
    return evolve(call, function=function, arguments=(stored,))


COLLATED_CALLS.update(dict.fromkeys(["octet_length", "bit_length", "md5"], _on_stored_bytes))
