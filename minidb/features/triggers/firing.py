"""Firing triggers: testing each one's condition, and calling its function with NEW, OLD and the TG_ variables."""

from collections.abc import Collection
from functools import cached_property

from minidb.features.alter.rewrite import positions_read
from minidb.features.arrays.types import TEXTS, ArrayType
from minidb.features.routines.binder import may_use_tables
from minidb.features.routines.calling import program_for, run_routine
from minidb.features.routines.fragments import Fragment, Variable, VariableNames
from minidb.features.routines.frames import Frame
from minidb.features.routines.nested import Call
from minidb.features.routines.routine import routine_with_oid
from minidb.features.system_types.types import NAME, OID
from minidb.features.triggers.trigger import Trigger, enabled_triggers, with_column_names
from minidb.features.whole_rows.types import row_type
from minidb.kernel.catalog.table import Relation
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.context import session_of
from minidb.kernel.types.base import TypedValue
from minidb.kernel.types.batch import Row
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT


class _FromZero(ArrayType):
    first = 0


ARGUMENT_LIST = _FromZero(TEXTS.name, TEXTS.short_name, TEXTS.oid, TEXTS.dtype, element=TEXT)
"""The type of TG_ARGV, whose first item is `TG_ARGV[0]`."""

_ROWS: VariableNames = {("new",): Variable(0, "new", None), ("old",): Variable(1, "old", None)}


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
        enabled = list(enabled_triggers(relation, verb, self._names))
        numbers = _updated_columns(relation, assigned, enabled)
        self.triggers = [
            each for each in enabled if verb != "UPDATE" or not each.columns or numbers.intersection(each.columns)
        ]
        self._conditions = {
            each: Fragment.of_expression(with_column_names(each.condition, relation), _ROWS)
            for each in self.triggers
            if each.condition
        }

    def has(self, timing: str, level: str = "ROW") -> list[Trigger]:
        return [each for each in self.triggers if (each.timing, each.level) == (timing, level)]

    @cached_property
    def may_use_tables(self) -> bool:
        """Whether a BEFORE trigger for a row could tell which rows have been written so far."""
        state = session_of(self._context).state
        for trigger in self.has("BEFORE"):
            call = self._call(trigger, None, None)
            if call.routine.settings or program_for(call, self._names, state).may_use_tables:
                return True
            if trigger.condition and may_use_tables(trigger.condition, self._names):
                return True
        return False

    def fire(self, timing: str, level: str, old: Row | None = None, new: Row | None = None) -> Row | None:
        """Return the row to go on with, or None if a trigger has said to skip it.

        Before a write, each trigger gets the row that the one before it has returned. Afterwards that no longer counts.
        """
        for trigger in self.has(timing, level):
            call = self._call(trigger, old, new)
            if trigger.condition and not Frame(call).evaluate(self._conditions[trigger]).value:
                continue
            (returned,) = run_routine(call, is_trigger=True)
            if level == "ROW" and timing != "AFTER":
                if returned is None:
                    return None
                new = None if new is None else returned
        return old if new is None else new

    def _call(self, trigger: Trigger, old: Row | None, new: Row | None) -> Call:
        """The arguments are in the order of `TRIGGER_VARIABLES`."""
        relation = self._relation
        arguments = [
            *(TypedValue(self._row_type, row) for row in (new, old)),
            TypedValue(NAME, trigger.name),
            *(TypedValue(TEXT, text) for text in (trigger.timing, trigger.level, self.verb)),
            TypedValue(OID, relation.oid),
            *(TypedValue(NAME, text) for text in (relation.name, relation.name, relation.schema)),
            TypedValue(INTEGER, len(trigger.arguments)),
            TypedValue(ARGUMENT_LIST, trigger.arguments or None),
        ]
        return Call(routine_with_oid(trigger.function, self._names), arguments, self._row_type, self._context)
