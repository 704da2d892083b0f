"""CREATE SEQUENCE and ALTER SEQUENCE, and the name of a sequence in a stored expression."""

from collections.abc import Iterable, Iterator
from typing import Any

from attrs import evolve

from minidb.features.alter.ddl import apply_change
from minidb.features.deparser.definitions import name_of
from minidb.features.deparser.printer import quote_literal, quote_path
from minidb.features.deparser.steps import Phase, Step, Target, define, define_property, full_name, unversioned_state
from minidb.features.deparser.stored import PINNERS, ObjectReference
from minidb.features.sequences.functions import sequence_argument
from minidb.features.sequences.grammar import CreateSequence, SequenceOption, SetOptions
from minidb.features.sequences.sequence import Counter, Identity, Sequence, find_sequence, identity_sequence
from minidb.kernel.binder.expressions import bind_type
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import Address
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.records import syntax_node
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.integers import BIGINT, IntegerType


@edit_catalog.register
def create_sequence(statement: CreateSequence, editor: Editor) -> Result:
    name, schema = statement.sequence, editor.schema_for(statement.sequence)
    if editor.is_free(schema, name, statement.if_not_exists):
        editor.put(new_sequence(schema, name.name, BIGINT, given_options(statement.options), editor))
    return Result("CREATE SEQUENCE")


@apply_change.register
def set_options(change: SetOptions, address: Address, editor: Editor) -> None:
    sequence = find_sequence(str(address.oid), editor.names)
    editor.put(altered(sequence, given_options(change.options), editor))


def given_options(options: Iterable[SequenceOption]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for option in options:
        if option.name in given:
            raise SqlError(SqlState.SYNTAX_ERROR, "conflicting or redundant options", option.span)
        if isinstance(option.value, int) and not BIGINT.holds(option.value):
            raise BIGINT.out_of_range().at(option.span)
        given[option.name] = bind_type(option.value) if isinstance(option.value, ast.TypeName) else option.value
    return given


def altered(old: Sequence, given: dict[str, Any], editor: Editor) -> Sequence:
    """The sequence with these options changed.

    Others draw from the old one until this commits, so the two share a counter. Only one that goes back over its
    numbers gets its own, and ROLLBACK then finds the old one where it was.
    """
    if "name" in given:
        raise SqlError(SqlState.SYNTAX_ERROR, "invalid sequence option SEQUENCE NAME")
    if "owned by" in given:
        old = evolve(old, owner=_owner(old, given.pop("owned by"), editor))
    if not given:
        return old
    sql_type, increment = given.get("as", old.type), given.get("increment", old.increment)
    _require(isinstance(sql_type, IntegerType), "sequence type must be smallint, integer, or bigint")
    _require(increment != 0, "INCREMENT must not be zero")
    _require(given.get("cache", 1) > 0, "CACHE must be greater than zero")
    # A limit that was only the old type's becomes the new type's.
    low = given.get("minvalue", sql_type.low if old.low == old.type.low else old.low)
    high = given.get("maxvalue", sql_type.high if old.high == old.type.high else old.high)
    low = (1 if increment > 0 else sql_type.low) if low is None else low
    high = (sql_type.high if increment > 0 else -1) if high is None else high
    _require(sql_type.holds(low, high), f"MINVALUE or MAXVALUE is out of range for sequence data type {sql_type}")
    _require(low < high, f"MINVALUE ({low}) must be less than MAXVALUE ({high})")
    start = given.get("start", old.start)
    start = (low if increment > 0 else high) if start is None else start
    counter, cycles = old.counter, given.get("cycle", old.cycles)
    if "restart" in given:
        counter = Counter(start if given["restart"] is None else given["restart"])
    elif increment * old.increment < 0 or cycles > old.cycles:
        counter = Counter(counter.last, counter.is_called)
    for label, value in ("START", start), ("RESTART", counter.last):
        _require(low <= value, f"{label} value ({value}) cannot be less than MINVALUE ({low})")
        _require(value <= high, f"{label} value ({value}) cannot be greater than MAXVALUE ({high})")
    return evolve(
        old, type=sql_type, increment=increment, low=low, high=high, start=start, counter=counter, cycles=cycles
    )


def new_sequence(schema: str, name: str, sql_type: SqlType, given: dict[str, Any], editor: Editor) -> Sequence:
    blank = Sequence(editor.new_oid(), schema, name, BIGINT, 1, 1, BIGINT.high, 1, Counter(1))
    return altered(
        blank, {"as": sql_type, **dict.fromkeys(["minvalue", "maxvalue", "start", "restart"]), **given}, editor
    )


def _owner(sequence: Sequence, name: ast.ColumnName | None, editor: Editor) -> Address | None:
    if sequence.is_identity:
        raise unsupported("changing the owner of an identity column's sequence")
    if name is None:
        return None
    if name.table is None:
        raise SqlError(SqlState.SYNTAX_ERROR, "invalid OWNED BY option", name.span, hint="Write table.column or NONE.")
    table = editor.table(ast.TableName(name.table, name.schema, span=name.span))
    if table.schema != sequence.schema:
        message = "sequence must be in same schema as table it is linked to"
        raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, message, name.span)
    return table.column_address(table.position_of(name.name, name.span))


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, message)


@syntax_node
class PinnedSequence(ast.String, ObjectReference):
    """The first argument of a stored `nextval('s')`. Its text is the oid, which `find_sequence` also accepts."""

    oid: int

    def by_name(self, names: Namespace) -> ast.Node:
        name = ast.String(name_of(names.by_oid(self.oid), names), span=self.span)
        return ast.Cast(name, ast.TypeName("regclass", span=self.span), span=self.span)


def pin_sequence(node: ast.Node, names: Namespace) -> ast.Node:
    name = sequence_argument(node)
    if not (isinstance(node, ast.Call) and isinstance(name, ast.String)):
        return node
    try:
        oid = find_sequence(name.value, names).oid
    except SqlError as error:
        raise error.at(name.span) from None
    return evolve(node, arguments=(PinnedSequence(str(oid), oid, span=name.span), *node.arguments[1:]))


PINNERS.append(pin_sequence)


# The statements that make a sequence and an identity column again, for dumps and database files.


@define.register
def define_sequence(sequence: Sequence, target: Target) -> Iterator[Step]:
    name = full_name(sequence)
    if not sequence.is_identity:  # that kind is made with its column
        yield Step(Phase.SEQUENCES, f"CREATE SEQUENCE {name}")
    options = f"AS {sequence.type} START {sequence.start} INCREMENT {sequence.increment} MINVALUE {sequence.low}"
    options += f" MAXVALUE {sequence.high}{' CYCLE' * sequence.cycles} RESTART"
    if target.is_dump:
        # The counter is in no snapshot. It is read after the snapshot, so it has passed every number in the rows.
        last, is_called = sequence.counter.save()
        yield Step(Phase.OPTIONS, f"ALTER SEQUENCE {name} {options} {last}")
        if is_called:  # a SELECT would print a row while the dump loads
            block = f"BEGIN PERFORM setval({quote_literal(name)}, {last}); END"
            yield Step(Phase.OPTIONS, f"DO {quote_literal(block)}")
    else:
        yield Step(Phase.OPTIONS, f"ALTER SEQUENCE {name} {options}")
    if sequence.owner and not sequence.is_identity:
        table = target.names.catalog.table(sequence.owner.oid)
        (column,) = (column for column in table.columns if column.number == sequence.owner.number)
        yield Step(Phase.OPTIONS, f"ALTER SEQUENCE {name} OWNED BY {quote_path(table.schema, table.name, column.name)}")


@unversioned_state.register
def counter_of(sequence: Sequence) -> Counter:
    return sequence.counter


@define_property.register
def define_identity(identity: Identity, column: TableColumn, table: Table, target: Target) -> str:
    sequence = identity_sequence(table, column, target.names.catalog)
    when = "ALWAYS" if identity.always else "BY DEFAULT"
    return f"GENERATED {when} AS IDENTITY (SEQUENCE NAME {full_name(sequence)})"
