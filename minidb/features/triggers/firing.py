"""Firing triggers: testing each one's condition, and calling its function with NEW, OLD and the TG_ variables."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from minidb.features.alter.rewrite import positions_read
from minidb.features.arrays.types import TEXTS, ArrayType
from minidb.features.routines.binder import may_use_tables
from minidb.features.routines.calling import program_for, run_routine
from minidb.features.routines.fragments import Fragment, Variable, VariableNames
from minidb.features.routines.frames import Frame
from minidb.features.routines.nested import Call
from minidb.features.routines.routine import Routine, routine_with_oid
from minidb.features.routines.values import convert
from minidb.features.system_types.types import NAME, OID
from minidb.features.triggers.trigger import Trigger, enabled_triggers, with_column_names
from minidb.features.whole_rows.types import row_type
from minidb.kernel.catalog.table import Relation, Table
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.registry import session_of
from minidb.kernel.types.base import TypedValue
from minidb.kernel.types.batch import Row
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT


class _FromZero(ArrayType):
    first = 0


ARGUMENT_LIST = _FromZero(TEXTS.name, TEXTS.short_name, TEXTS.oid, TEXTS.dtype, element=TEXT)
"""The type of TG_ARGV, whose first item is `TG_ARGV[0]`."""

_ROWS: VariableNames = {("new",): Variable(0, "new", None), ("old",): Variable(1, "old", None)}


class Due(NamedTuple):
    """A trigger that the statement fires, with all that is the same for each row."""

    function: Routine
    tg_values: list[TypedValue]
    condition: Fragment | None


def _updated_columns(relation: Relation, assigned: Collection[str], triggers: list[Trigger]) -> set[int]:
    """A generated column counts if it reads one that is assigned, or if a BEFORE trigger could change its inputs."""
    positions = {position for position, column in enumerate(relation.columns) if column.name in assigned}
    may_change_any = any((each.timing, each.level) == ("BEFORE", "ROW") for each in triggers)
    numbers = {relation.columns[position].number for position in positions}
    for column in relation.columns:
        if column.generated and (may_change_any or positions.intersection(positions_read(column.generated))):
            numbers.add(column.number)
    return numbers


class Firing:
    """The triggers that one statement's INSERT, UPDATE, DELETE or TRUNCATE fires on one relation."""

    def __init__(self, relation: Relation, verb: str, assigned: Collection[str], context: Context) -> None:
        """UPDATE OF asks whether SET names a column, and not whether its value changes."""
        self._relation, self.verb, self._context = relation, verb, context
        self._names = session_of(context).names
        self._row_type = row_type(relation)
        self._due: dict[tuple[str, str], list[Due]] = {}
        """By their timing and their level."""
        enabled = enabled_triggers(relation, verb, self._names)
        updated = _updated_columns(relation, assigned, enabled)
        for trigger in enabled:
            if verb != "UPDATE" or not trigger.columns or updated.intersection(trigger.columns):
                self._due.setdefault((trigger.timing, trigger.level), []).append(self._prepare(trigger))
        self._given_domains = [
            (position, column.type)
            for position, column in enumerate(relation.columns)
            if column.type.domain and not column.generated and (verb == "INSERT" or column.name in assigned)
        ]
        self._generated = relation.generated if isinstance(relation, Table) and verb == "UPDATE" else {}
        """In NEW, these columns still have their old values. They are computed only after the BEFORE triggers."""

    def _prepare(self, trigger: Trigger) -> Due:
        """The values are in the order of `TRIGGER_VARIABLES`."""
        relation = self._relation
        tg_values = [
            TypedValue(NAME, trigger.name),
            *(TypedValue(TEXT, text) for text in (trigger.timing, trigger.level, self.verb)),
            TypedValue(OID, relation.oid),
            *(TypedValue(NAME, text) for text in (relation.name, relation.name, relation.schema)),
            TypedValue(INTEGER, len(trigger.arguments)),
            TypedValue(ARGUMENT_LIST, trigger.arguments or None),
        ]
        condition = None
        if trigger.condition:
            condition = Fragment.of_expression(with_column_names(trigger.condition, relation), _ROWS)
        return Due(routine_with_oid(trigger.function, self._names), tg_values, condition)

    def has(self, timing: str) -> bool:
        return (timing, "ROW") in self._due

    @cached_property
    def may_use_tables(self) -> bool:
        """Whether a BEFORE trigger for a row could tell which rows have been written so far."""
        for function, _, condition in self._due.get(("BEFORE", "ROW"), ()):
            if function.settings or program_for(function, self._row_type, session_of(self._context)).may_use_tables:
                return True
            if condition and may_use_tables(condition.tree, self._names):
                return True
        return False

    def fire(self, timing: str, level: str, old: Row | None = None, new: Row | None = None) -> None:
        """Fire triggers whose results do not count: those for the statement, and the AFTER triggers for a row."""
        for trigger in self._due.get((timing, level), ()):
            self._call(trigger, old, new)

    def decide(self, timing: str, old: Row | None, new: Row | None) -> Row | None:
        """Fire the BEFORE or INSTEAD OF triggers for a row. Each gets the row that the one before it has returned.

        Return the row to go on with, or None if a trigger has said to skip it.
        """
        if new is not None:
            for position, domain_type in self._given_domains:  # a trigger never sees a value that its domain refuses
                convert(TypedValue(domain_type, new[position]), domain_type, self._context)
        for trigger in self._due.get((timing, "ROW"), ()):
            if new is not None and self._generated:
                new = tuple(None if position in self._generated else value for position, value in enumerate(new))
            returned = self._call(trigger, old, new)
            if returned is None:
                return None
            if new is not None:
                new = returned
        return old if new is None else new

    def _call(self, trigger: Due, old: Row | None, new: Row | None) -> Row | None:
        """A trigger whose condition is not true leaves the row as it is."""
        rows = TypedValue(self._row_type, new), TypedValue(self._row_type, old)
        call = Call(trigger.function, [*rows, *trigger.tg_values], self._row_type, self._context)
        if trigger.condition and not Frame(call).evaluate(trigger.condition).value:
            return old if new is None else new
        returned: Row | None = run_routine(call, is_trigger=True)[0]
        return returned
