"""A sequence read as a table of one row, as in `SELECT last_value FROM student_id_seq`.

This shows the counter without moving it, which is how pg_dump saves one.
"""

from collections.abc import Iterable

from minidb.features.sequences.sequence import Sequence
from minidb.features.system_views import SystemView, bind_system_view
from minidb.kernel.binder.scope import Scope, Source
from minidb.kernel.binder.sources import bind_relation
from minidb.kernel.binder.writes import WriteTarget, write_target
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.registry import SessionAccess
from minidb.kernel.parser import ast
from minidb.kernel.planner.logical import Plan
from minidb.kernel.types.batch import Batch, Columns


@bind_relation.register
def bind_sequence(sequence: Sequence, item: ast.FromTable, scope: Scope, qualified: bool) -> tuple[Plan, Source]:
    def read(session: SessionAccess, positions: Iterable[int]) -> Batch:
        last, is_called = sequence.counter.save()
        row = last, 0, bool(is_called)  # `log_cnt` counts the numbers that PostgreSQL has logged ahead
        return Columns([sequence.columns[at].type.column([row[at]]) for at in positions], 1)

    view = SystemView(sequence.oid, sequence.schema, sequence.name, sequence.columns, read)
    plan, source = bind_system_view(view, item, scope, qualified)
    return plan, source._replace(system=())


@write_target.register
def refuse_write(sequence: Sequence, item: ast.FromTable, scope: Scope) -> WriteTarget:
    message = f'cannot change sequence "{sequence.name}"'
    raise SqlError(SqlState.WRONG_OBJECT_TYPE, message, item.span, hint="Use nextval or setval.")
