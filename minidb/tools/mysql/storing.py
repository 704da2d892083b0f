"""What INSERT and UPDATE store: values converted for their columns, assignments in order, and AUTO_INCREMENT.

An AUTO_INCREMENT column is an identity column. But where PostgreSQL draws a number only for a row that gives none,
MySQL also draws one for NULL and for 0, and a row that brings its own moves the counter past it.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import chain, pairwise

import numpy as np
from attrs import evolve, field, frozen

from minidb.features.bytea import BYTEA
from minidb.features.comparisons.binder import is_distinct
from minidb.features.conditionals.nodes import Case
from minidb.features.dates.types import TIME, TIMESTAMP, TimeType
from minidb.features.defaults import uncast_default
from minidb.features.numeric.type import NUMERIC
from minidb.features.sequences.functions import draw
from minidb.features.sequences.sequence import find_sequence
from minidb.kernel.binder.coercion import call, coerce
from minidb.kernel.binder.scope import Assigner, Bound
from minidb.kernel.binder.values import stored
from minidb.kernel.binder.writes import Write, bind_write_clause, write_plan
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.nodes import Collate, Constant, Expression, FunctionCall
from minidb.kernel.expressions.registry import Context, Volatility, session_of
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.conditions import is_volatile
from minidb.kernel.planner.logical import Variable, substitute, variables_in
from minidb.kernel.session.state import Access
from minidb.kernel.types.base import Array, Category, Column, SqlType
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collation import C
from minidb.kernel.types.floats import DOUBLE, FloatType
from minidb.kernel.types.integers import BIGINT, INTEGER, IntegerType
from minidb.kernel.types.text import TEXT, UNKNOWN
from minidb.tools.mysql.converting import Spelled, precision, spelled
from minidb.tools.mysql.translation.conversions import as_decimal, as_number, as_text
from minidb.tools.mysql.translation.dates import now
from minidb.tools.mysql.translation.declared import ON_UPDATE, declared_column
from minidb.tools.mysql.translation.operators import case_of
from minidb.tools.mysql.translation.statements import StoringRules

_PARSED = (Category.NUMBER, Category.DATETIME)
_HOURS = rb"(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d"
_READ_ALIKE = {
    Category.NUMBER: rb"-?[\d.]++|'-?[\d.]++'",
    Category.DATETIME: rb"'\d{4}-\d\d-\d\d(?: %b)?'|'%b'" % (_HOURS, _HOURS),
    Category.STRING: rb"-?[\d.]++|(?:'[^']*+')++",
}
"""The literals that the engine stores just as MariaDB does, by the category of the column."""
_WITH_EXPONENT = re.compile(r"-?[0-9.]+[eE][-+]?[0-9]+")
_DOUBLES = rb"-?[\d.]++(?:e[-+]?\d++)?|'-?[\d.]++'"


class MysqlAssigner(Assigner):
    def __init__(self, counts_found_rows: bool) -> None:
        self.counts_found_rows = counts_found_rows
        self.sql = ""
        """The text of the statement that is being bound."""
        self.start(zero_draws=True)

    def start(self, zero_draws: bool) -> None:
        self.zero_draws = zero_draws
        self.first_drawn = self.last_given = 0
        """The numbers of the running statement's rows, or 0."""
        self.drawn: Array = np.zeros(0, np.int64)
        """All the numbers that its latest batch has drawn."""
        self.extra_rows = 0
        """What MySQL counts as affected besides the rows that the engine counts."""
        self.keys_taken: dict[str, set[tuple[object, ...]]] = {}
        """For each unique index, the new keys of the rows that the running UPDATE has changed."""

    def takes_literals(self, cells: Array, column: TableColumn) -> bool:
        alike = _DOUBLES if isinstance(column.type, FloatType) else _READ_ALIKE.get(column.type.category)
        return not alike or bool(re.fullmatch(rb"(?i)(?:(?:null|%b),)*+" % alike, b",".join([*cells.tolist(), b""])))

    def converted(self, value: Expression, column: TableColumn) -> Expression:
        if value is column.default:
            return Constant(column.type, None) if sequence_of(column) else value  # `inserted` draws it, in its turn
        text = self.sql[value.span.start : value.span.end] if isinstance(value, Constant) and value.span else ""
        if _WITH_EXPONENT.fullmatch(text):
            value = Constant(DOUBLE, DOUBLE.parse(text))  # the shortcut for rows of literals takes `1e3` for a decimal
        return _converted(value, column.type)

    def inserted(self, value: Expression, column: TableColumn) -> Expression:
        if not (sequence := sequence_of(column)):
            return value
        given = Constant(BIGINT, None) if value is column.default else coerce(value, BIGINT)
        return coerce(AutoIncrement(BIGINT, sequence, self, arguments=(given,)), column.type)

    def updated(self, write: Write, others: Collection[Variable] = ()) -> dict[str, Expression]:
        """Each assignment sees those before it, so `SET a = b, b = a` swaps nothing. It may also read `others`."""
        table, old, given = write.target.table, write.old, write.new
        earlier: dict[Variable, Expression] = {}
        for name, assigned in given.items():
            value = _as_declared(assigned, table, name)
            for variable in variables_in([value]) if earlier else ():
                if variable not in old.values() and variable not in others:
                    raise unsupported("reading a view's column after an assignment", hint="Update the table itself.")
                if variable in earlier and is_volatile(earlier[variable]):
                    raise unsupported("reading a column that the same UPDATE has set to a volatile value")
            earlier[old[name]] = substitute(value, earlier)
        new = {name: earlier[old[name]] for name in given}
        new = dict(_update_times(table, old, new)) | new
        for column in table.columns:
            if column.name in new and (sequence := sequence_of(column)):
                number = coerce(new[column.name], BIGINT)
                new[column.name] = coerce(AutoIncrement(BIGINT, sequence, None, arguments=(number,)), column.type)
        return new


@bind_write_clause.register
def bind_storing_rules(clause: StoringRules, write: Write, bound: Bound) -> Bound:
    """Change the values that the kernel has bound, and build the plan again."""
    assigner, table, statement = write.scope.assigner, write.target.table, write.statement
    assert isinstance(assigner, MysqlAssigner)
    if type(bound.plan) is not logical.Modify:
        raise unsupported("writing through a view with a check option or a trigger on MySQL's port", statement.span)
    if isinstance(statement, ast.Insert):
        if not statement.columns and 0 < len(write.new) < len(write.target.relation.columns):
            message = "INSERT has more target columns than expressions"
            raise SqlError(SqlState.SYNTAX_ERROR, message, statement.table.span)
        for column in table.columns:
            value = assigner.inserted(write.new.get(column.name) or column.fallback, column)
            write.new[column.name] = _as_declared(value, table, column.name)
        return Bound(write_plan(write), None)
    write.new = assigner.updated(write)
    return Bound(_row_by_row(write_plan(write), write, assigner), None)


def _update_times(
    table: Table, old: Mapping[str, Expression], new: Mapping[str, Expression]
) -> Iterator[tuple[str, Expression]]:
    """Yield the values for ON UPDATE CURRENT_TIMESTAMP. Such a column stays as it is if all the others do."""
    for position, column in enumerate(table.columns):
        if column.type.category is Category.DATETIME and declared_column(table, position).type.endswith(ON_UPDATE):
            time, changes = stored(now(Constant(INTEGER, precision(column.type))), column), differs(old, new)
            chosen = Case(column.type, arguments=(changes, time, old[column.name]))
            yield column.name, time if is_volatile(changes) else chosen


def differs(old: Mapping[str, Expression], new: Mapping[str, Expression]) -> Expression:
    """Whether the new values of some columns have other bytes than the old ones."""
    return is_distinct([_as_bytes(old[name]) for name in new], [*map(_as_bytes, new.values())])


def _as_declared(value: Expression, table: Table, name: str) -> Expression:
    """Round a FLOAT(m, d), complete a YEAR, and respell an ENUM or a SET. The column's check refuses what is left."""
    position = table.position_of(name)
    declared, column = declared_column(table, position), table.columns[position]
    if declared.decimals is not None:
        is_single = Constant(BOOLEAN, declared.type.startswith("float"))
        return call("mysql_stored_double", value, Constant(BIGINT, declared.decimals), is_single)
    if declared.type == "year":
        return coerce(call("mysql_full_year", value), column.type)
    if declared.members:
        text = Collate(TEXT, column.collation, arguments=(as_text(value),))
        if declared.type == "set":
            return coerce(call("mysql_stored_set", text, Constant(TEXT, ",".join(declared.members))), column.type)
        members = [Constant(TEXT, member) for member in declared.members]
        numbered = [(Constant(TEXT, str(number)), member) for number, member in enumerate(members, 1)]
        return coerce(case_of(text, *chain(*zip(members, members, strict=True), *numbered), text), column.type)
    return value


def _row_by_row(plan: logical.Modify, write: Write, assigner: MysqlAssigner) -> logical.Modify:
    """MySQL neither writes nor counts a row whose bytes would stay the same. It checks unique keys after each row."""
    lock, table = plan.child, write.target.table
    assert isinstance(lock, logical.LockRows) and isinstance(lock.child, logical.Project)
    old, new = write.old, dict(zip(write.old, lock.child.outputs, strict=False))
    conditions = []
    if not assigner.counts_found_rows:
        conditions.append(differs(old, {name: new[name] for name in write.new}))
    for index in table.indexes:
        names = [table.columns[key.position].name for key in index.keys]
        if index.unique and index.is_plain and write.new.keys() & set(names):
            keys = tuple(row[name] for row in (old, new) for name in names)
            conditions.append(KeysInTurn(BOOLEAN, index, assigner, arguments=keys))
    if not conditions:
        return plan
    read = [variable for variable in old.values() if variable in variables_in(conditions)]
    lock = evolve(lock, child=evolve(lock.child, columns=lock.child.columns + logical.passed_on(read)))
    barrier = logical.Limit(lock, None, None)  # it keeps the filter from being pushed below the locks
    return evolve(plan, child=logical.Filter(barrier, tuple(conditions)))


@frozen(slots=False)
class KeysInTurn(Expression):
    """Fails if a row has taken a key that a later row still holds, as in `SET id = id + 1`. Otherwise it is true.

    Its arguments are a row's old key and then its new key.
    """

    index: Index = field(eq=False)
    assigner: MysqlAssigner = field(eq=False)

    @property
    def volatility(self) -> Volatility:
        return Volatility.LEADER_ONLY

    def evaluate(self, batch: Batch, context: Context) -> Column:
        taken, width = self.assigner.keys_taken.setdefault(self.index.name, set()), len(self.index.keys)
        columns = []
        for argument, key in zip(self.arguments, self.index.keys * 2, strict=True):
            column = argument.evaluate(batch, context)
            if column.type.category is Category.STRING:
                column = Column(BYTEA, key.collation.sort_keys(column.type.cast_to_text(column)), column.nulls)
            columns.append(column.to_list())
        for row in zip(*columns, strict=True):
            if row[:width] in taken:
                message = f'duplicate key value violates unique constraint "{self.index.name}"'
                raise SqlError(SqlState.UNIQUE_VIOLATION, message, detail="Keys are checked after each row.")
            if row[:width] != row[width:] and None not in row[width:]:
                taken.add(row[width:])
        return Column(BOOLEAN, np.ones(len(batch), bool))

    def __str__(self) -> str:
        return f"keys_in_turn({self.index.name})"


def _as_bytes(value: Expression) -> Expression:
    return Collate(value.type, C, arguments=(value,)) if value.type.category is Category.STRING else value


def _converted(value: Expression, target: SqlType) -> Expression:
    """To MySQL a truth value is a number, and bytes are a kind of string."""
    source = value.type
    if source == BOOLEAN and target != BOOLEAN:
        return _converted(coerce(value, INTEGER, explicit=True), target)
    if isinstance(source, IntegerType) and target == BOOLEAN:
        return coerce(coerce(value, TEXT), BOOLEAN, explicit=True)  # which refuses all but 0 and 1
    if source == BYTEA and target.category is Category.STRING:
        return call("convert_from", value, Constant(TEXT, "UTF8"))
    if source.category is Category.STRING and target == BYTEA:
        return call("convert_to", value, Constant(TEXT, "UTF8"))
    if source.category in _PARSED and target.category is Category.STRING:
        return as_text(as_decimal(value) if source.unmodified == NUMERIC else value)  # with the digits that it hides
    if source.category is target.category is Category.NUMBER:
        return as_decimal(value) if target.unmodified == NUMERIC else as_number(value)
    if not _goes_by_text(source, target):
        return value
    if isinstance(value, Constant) and isinstance(value.value, str):
        return Constant(UNKNOWN, spelled(value.value, target), span=value.span)
    if isinstance(value, Constant) and value.value is None:
        return Constant(target, None)
    if source.category is Category.DATETIME:
        value = coerce(value, TIME if isinstance(target, TimeType) else TIMESTAMP)  # which takes off any zone
    text = coerce(value, TEXT)
    return coerce(Spelled(TEXT, target, arguments=(text,)), target.unmodified, explicit=True)


def _goes_by_text(source: SqlType, target: SqlType) -> bool:
    if source.category in (Category.STRING, Category.UNKNOWN):
        return target.category in _PARSED
    if target.category is not Category.DATETIME:
        return False
    if isinstance(source, IntegerType):
        return True
    if source.category is not Category.DATETIME or (isinstance(source, TimeType) and not isinstance(target, TimeType)):
        return False
    return bool(target.modifiers) and precision(source) > precision(target)  # the engine would round the seconds


def stored_default(default: ast.Expression, target: SqlType) -> ast.Expression:
    """A literal after DEFAULT, converted as it would be in an INSERT."""
    match default:
        case ast.Keyword(bool(truth)) if target != BOOLEAN:
            return stored_default(ast.Number(str(int(truth)), span=default.span), target)
        case ast.String(text) if target.category in _PARSED:
            return evolve(default, value=spelled(text, target))
        case ast.Number(text) if target.category is Category.DATETIME:
            return ast.String(spelled(text, target), span=default.span)
    return default


@frozen(slots=False)
class AutoIncrement(Expression):
    sequence: str
    assigner: MysqlAssigner | None = field(eq=False)
    """None in an UPDATE, which draws no number, but moves the counter as an INSERT does."""

    @property
    def volatility(self) -> Volatility:
        return Volatility.LEADER_ONLY

    def evaluate(self, batch: Batch, context: Context) -> Column:
        """The rows are taken in order, a run at a time: NULL, 10, NULL gives 1, 10, 11."""
        given, session, assigner = self.arguments[0].evaluate(batch, context), session_of(context), self.assigner
        assert isinstance(session, Access)
        if assigner is None:
            find_sequence(self.sequence, session.names).skip(int(given.values[~given.null_mask()].max(initial=0)))
            return given
        numbers, draws = given.values.copy(), given.null_mask() | ((given.values == 0) & assigner.zero_draws)
        for start, stop in pairwise([*np.flatnonzero(np.diff(draws, prepend=~draws[:1])).tolist(), len(numbers)]):
            if draws[start]:
                numbers[start:stop] = draw(self.sequence, stop - start, session)
                assigner.first_drawn = assigner.first_drawn or int(numbers[start])
            else:
                find_sequence(self.sequence, session.names).skip(int(numbers[start:stop].max()))
                assigner.last_given = int(numbers[stop - 1])
        assigner.drawn = numbers[draws]
        return Column(BIGINT, numbers)

    def __str__(self) -> str:
        return f"auto_increment({self.arguments[0]})"


def sequence_of(column: TableColumn) -> str | None:
    """Return the sequence of an AUTO_INCREMENT column, and None for any other column."""
    match uncast_default(column):
        case FunctionCall(arguments=(Constant(value=str(sequence)),)) as draw if draw.function.name == "nextval":
            return sequence if isinstance(column.type, IntegerType) else None
    return None
