"""MySQL's column types. Each is stored as one of the engine's, with a check if that one can hold more.

`translation/declared.py` explains how the check also records the type.
"""

from attrs import evolve, frozen

from minidb.features.checks import CheckClause
from minidb.features.conditionals.syntax import InList
from minidb.features.defaults import DefaultClause
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.lexer import truncate
from minidb.kernel.parser.parser import NOWHERE
from minidb.kernel.types.floats import DOUBLE
from minidb.tools.mysql.errors import MysqlError, Number
from minidb.tools.mysql.translation.conversions import CONNECTION_COLLATION, mysql_stored_double
from minidb.tools.mysql.translation.declared import ON_UPDATE
from minidb.tools.mysql.translation.literals import NUMBER
from minidb.tools.mysql.translation.sets import mysql_stored_set

MOST_SET_MEMBERS = 63
"""Each is one bit of a bigint."""
_INTEGER_BITS = {"bool": 8, "boolean": 8, "tinyint": 8, "int2": 16, "mediumint": 24, "int4": 32, "int8": 64}
_MOST_BYTES = {"tiny": 2**8 - 1, "": 2**16 - 1, "medium": 2**24 - 1, "long": None}
_LARGE_TYPES = {
    size + kind: (stored, most)
    for size, most in _MOST_BYTES.items()
    for kind, stored in (("text", "text"), ("blob", "bytea"))
}
_TIME_TYPES = {"datetime": "timestamp", "timestamp": "timestamptz", "time": "time"}
_TIME_LIMITS = {
    "timestamp": ("1970-01-01 00:00:01+00", "2038-01-19 03:14:07.999999+00"),
    "datetime": ("0001-01-01 00:00:00", "9999-12-31 23:59:59.999999"),
}
_MYSQL_NAMES = {
    "int2": "smallint", "int4": "int", "int8": "bigint", "float4": "float", "float8": "double", "bool": "tinyint(1)",
    "boolean": "tinyint(1)", "numeric": "decimal", "bpchar": "char", "bytea": "blob",
}  # fmt: skip


@frozen
class ListedType(ast.TypeName):
    """ENUM or SET."""

    members: tuple[str, ...] = ()


@frozen
class OnUpdateNow(ast.Clause):
    """ON UPDATE CURRENT_TIMESTAMP, in the definition of a column."""

    digits: int | None


class BinaryCollation(ast.Clause):
    """The word BINARY after a type of text. It asks for the `_bin` collation of the column's character set."""


def type_text(name: str, modifiers: tuple[int, ...]) -> str:
    """Spell a type as MySQL does."""
    name = _MYSQL_NAMES.get(name, name)
    return f"{name}({','.join(map(str, modifiers))})" if any(modifiers) and "(" not in name else name


def type_check(declared: str, column: ast.Name, condition: ast.Expression) -> CheckClause:
    name = ast.Name(truncate(f"type {declared} of {column.text}".encode()), span=column.span)
    return CheckClause(name, (), condition, span=column.span)


def with_engine_type(column: ast.ColumnDefinition) -> ast.ColumnDefinition:
    """A type that is not listed here is refused."""
    name, _, unsigned = column.type.name.partition(" ")
    value, span = ast.ColumnName(column.name.text, span=column.name.span), column.type.span
    stored, limit = _stored_as(evolve(column.type, name=name), value, bool(unsigned))
    if unsigned and not limit:
        limit = ast.Operation(">=", (value, _number(0)), span=span)
    has_width = name in (*_INTEGER_BITS, "year") and (column.type.name, column.type.modifiers) != ("tinyint", (1,))
    declared = f"{type_text(name, () if has_width else column.type.modifiers)} {unsigned}".strip()
    clauses = column.clauses
    if isinstance(column.type, ListedType) and name == "enum":
        clauses = _with_enum_default(column, column.type.members)
    clauses = tuple(_as_stored(clause, column.type) for clause in clauses if not isinstance(clause, OnUpdateNow))
    if on_update := ast.find_clause(column.clauses, OnUpdateNow):
        if name not in _TIME_LIMITS or (on_update.digits or 0) not in (0, *stored.modifiers):
            raise MysqlError(Number.WRONG_ON_UPDATE, f'invalid ON UPDATE clause for column "{column.name.text}"')
        declared, limit = declared + ON_UPDATE, _within_limits(name, value)
    checks = [type_check(declared, column.name, limit)] if limit else []
    return evolve(column, type=stored, clauses=(*clauses, *checks))


def _with_enum_default(column: ast.ColumnDefinition, members: tuple[str, ...]) -> tuple[ast.Clause, ...]:
    """An ENUM that is NOT NULL has its first value as its default, unless it names another."""
    default = ast.find_clause(column.clauses, DefaultClause)
    if default and isinstance(default.value, ast.String):
        spelled = {member.lower(): member for member in members}.get(default.value.value.lower(), default.value.value)
    elif not default and ast.find_clause(column.clauses, ast.NotNull):
        spelled = members[0]
    else:
        return column.clauses
    others = [clause for clause in column.clauses if clause is not default]
    return (*others, DefaultClause(ast.String(spelled, span=column.span), span=column.span))


def _as_stored(clause: ast.Clause, written: ast.TypeName) -> ast.Clause:
    """Change a default as an INSERT would, because ADD COLUMN gives it to the old rows just as it stands."""
    match clause, written:
        case DefaultClause(ast.Number(text) | ast.String(text)), ListedType("set", members=members):
            listed = mysql_stored_set(text, ",".join(members), collation=CONNECTION_COLLATION.get())
            return evolve(clause, value=ast.String(listed, span=clause.span))
        case DefaultClause(ast.Number(text) | ast.String(text)), ast.TypeName(name, (_, decimals)):
            if name.startswith(("float", "double")) and NUMBER.fullmatch(text):
                kept = mysql_stored_double(DOUBLE.parse(text), decimals, name.startswith("float"))
                return evolve(clause, value=_number(f"{kept:.{decimals}f}"))
    return clause


def _stored_as(  # noqa: C901 - one case for each kind of type
    written: ast.TypeName, value: ast.ColumnName, is_unsigned: bool
) -> tuple[ast.TypeName, ast.Expression | None]:
    """The engine's type, and the condition that keeps `value` within the written one."""
    span, length = written.span, ast.Call("octet_length", (value,), span=written.span)

    def named(name: str, *modifiers: int) -> ast.TypeName:
        return ast.TypeName(name, modifiers, span=span)

    match written.name, written.modifiers:
        case _ if written.is_array:
            raise unsupported("arrays", span)
        case "set", _ if isinstance(written, ListedType):
            bits = ast.Call("mysql_set_bits", (value, ast.String(",".join(written.members), span=span)), span=span)
            return named("varchar"), ast.Operation(">=", (bits, _number(0)), span=span)
        case "enum", _ if isinstance(written, ListedType):
            exact = ast.Collate(value, ast.CollationName("C", span=span), span=span)
            members = tuple(ast.String(member, span=span) for member in written.members)
            return named("varchar"), InList(exact, members, span=span)
        case kind, _ if kind in _INTEGER_BITS:
            signed_bits = min(_INTEGER_BITS[kind] + is_unsigned, 64)
            stored_bits, end = next(size for size in (16, 32, 64) if size >= signed_bits), 2 ** (signed_bits - 1)
            within = ast.Between(value, _number(0 if is_unsigned else -end), _number(end - 1), span=span)
            return named(f"int{stored_bits // 8}"), within if signed_bits < stored_bits else None
        case "year", () | (4,):
            return named("int2"), ast.Between(value, _number(1901), _number(2155), span=span)
        case "numeric", sizes:
            digits, decimals = (*sizes, 0)[:2] if sizes else (10, 0)
            if not 0 <= decimals <= min(digits, 38) or digits > 65 or len(sizes) > 2:
                raise SqlError(SqlState.SYNTAX_ERROR, "a DECIMAL has up to 65 digits, and up to 38 decimals", span)
            return named("numeric", digits, decimals), None
        case (("float4" | "float8" | "date"), ()) | ("varchar" | "bpchar", (_,)):
            return written, None
        case "float" | "double", (digits, decimals) if 0 <= decimals <= min(digits, 30) and 0 < digits <= 38:
            most = f"0{'9' * (digits - decimals)}.{'9' * decimals}".lstrip("0")
            return named("float8"), ast.Between(
                value, _number(0 if is_unsigned else f"-{most}"), _number(most), span=span
            )
        case "double", ():
            return named("float8"), None
        case "bpchar", ():
            return named("bpchar", 1), None
        case "nvarchar", (size,):
            return named("varchar", size), None
        case "varbinary", (size,):
            return named("bytea"), ast.Between(length, _number(0), _number(size), span=span)
        case kind, () if kind in _LARGE_TYPES:
            stored, most_bytes = _LARGE_TYPES[kind]
            return named(stored), ast.Between(
                length, _number(0), _number(most_bytes), span=span
            ) if most_bytes else None
        case kind, sizes if kind in _TIME_TYPES:
            return named(_TIME_TYPES[kind], *sizes or [0]), _within_limits(kind, value) if kind == "timestamp" else None
    raise unsupported(f"the type {written.name.upper()}" + " with these sizes" * bool(written.modifiers), span)


def _within_limits(time_type: str, value: ast.ColumnName) -> ast.Between:
    first, last = (ast.String(limit, span=value.span) for limit in _TIME_LIMITS[time_type])
    return ast.Between(value, first, last, span=value.span)


def _number(value: int | str) -> ast.Number:
    return ast.Number(str(value), span=NOWHERE)
