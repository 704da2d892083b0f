"""The statements that make a sequence and an identity column again, for dumps and database files."""

from collections.abc import Iterator

from minidb.features.deparser.printer import quote_literal, quote_path
from minidb.features.deparser.steps import Phase, Step, Target, define, define_property, full_name, unversioned_state
from minidb.features.sequences.sequence import Counter, Identity, Sequence, identity_sequence
from minidb.kernel.catalog.table import Table, TableColumn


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
        following = last + sequence.increment * is_called
        is_at_end = not sequence.low <= following <= sequence.high
        yield Step(Phase.OPTIONS, f"ALTER SEQUENCE {name} {options} {last if is_at_end else following}")
        if is_at_end:  # only then, because it prints a row
            yield Step(Phase.OPTIONS, f"SELECT setval({quote_literal(name)}, {last})")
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
