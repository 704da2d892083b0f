"""MySQL's column types. Each is stored as one of the engine's, with a check if that one can hold more."""

from attrs import evolve

from minidb.features.checks.ddl import CheckClause
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import NOWHERE

_INTEGER_BITS = {"bool": 8, "boolean": 8, "tinyint": 8, "int2": 16, "mediumint": 24, "int4": 32, "int8": 64}
_MOST_BYTES = {"tiny": 2**8 - 1, "": 2**16 - 1, "medium": 2**24 - 1, "long": None}
_LARGE_TYPES = {
    size + kind: (stored, most)
    for size, most in _MOST_BYTES.items()
    for kind, stored in (("text", "text"), ("blob", "bytea"))
}
_TIME_TYPES = {"datetime": "timestamp", "timestamp": "timestamptz", "time": "time"}


def with_engine_type(column: ast.ColumnDefinition) -> ast.ColumnDefinition:
    """A type that is not listed here is refused."""
    name, _, unsigned = column.type.name.partition(" ")
    value, span = ast.ColumnName(column.name.text, span=column.name.span), column.type.span
    declared, limit = _stored_as(evolve(column.type, name=name), value, bool(unsigned))
    if unsigned and not limit:
        limit = ast.Operation(">=", (value, _number(0)), span=span)
    checks = [CheckClause(None, (), limit, span=span)] if limit else []
    return evolve(column, type=declared, clauses=(*column.clauses, *checks))


def _stored_as(
    written: ast.TypeName, value: ast.ColumnName, is_unsigned: bool
) -> tuple[ast.TypeName, ast.Expression | None]:
    """The engine's type, and the condition that keeps `value` within the written one."""
    span, length = written.span, ast.Call("octet_length", (value,), span=written.span)

    def named(name: str, *modifiers: int) -> ast.TypeName:
        return evolve(written, name=name, modifiers=modifiers)

    match written.name, written.modifiers:
        case _ if written.is_array:
            raise unsupported("arrays", span)
        case kind, _ if kind in _INTEGER_BITS:
            signed_bits = min(_INTEGER_BITS[kind] + is_unsigned, 64)
            stored_bits, end = next(size for size in (16, 32, 64) if size >= signed_bits), 2 ** (signed_bits - 1)
            within = ast.Between(value, _number(0 if is_unsigned else -end), _number(end - 1), span=span)
            return named(f"int{stored_bits // 8}"), within if signed_bits < stored_bits else None
        case "numeric", sizes:
            digits, decimals = (*sizes, 0)[:2] if sizes else (10, 0)
            if not 0 <= decimals <= min(digits, 38) or digits > 65 or len(sizes) > 2:
                raise SqlError(SqlState.SYNTAX_ERROR, "a DECIMAL has up to 65 digits, and up to 38 decimals", span)
            return named("numeric", digits, decimals), None
        case (("float4" | "float8" | "date"), ()) | ("varchar" | "bpchar", (_,)):
            return written, None
        case "double", ():
            return named("float8"), None
        case "bpchar", ():
            return named("bpchar", 1), None
        case "nvarchar", (size,):
            return named("varchar", size), None
        case "varbinary", (size,):
            return named("bytea"), ast.Between(length, _number(0), _number(size), span=span)
        case kind, () if kind in _LARGE_TYPES:
            stored, most = _LARGE_TYPES[kind]
            return named(stored), ast.Between(length, _number(0), _number(most), span=span) if most else None
        case kind, sizes if kind in _TIME_TYPES:
            return named(_TIME_TYPES[kind], *sizes or [0]), None
    raise unsupported(f"the type {written.name.upper()}" + " with these sizes" * bool(written.modifiers), span)


def _number(value: int) -> ast.Number:
    return ast.Number(str(value), span=NOWHERE)
