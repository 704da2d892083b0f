"""Running a routine: its body is compiled once for each session, by its language, and is then called."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from minidb.features.routines.frames import Frame
from minidb.features.routines.nested import Call, check_stack_depth
from minidb.features.routines.routine import Routine, routine_with_oid
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.registry import session_of
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.on_demand import load_offered
from minidb.kernel.session.state import Access, SessionState
from minidb.kernel.types.base import SqlType


class Program(NamedTuple):
    """A compiled body."""

    run: Callable[[Call], Frame]
    """Returns the frame of the call, which has the results."""
    may_use_tables: bool = True


class Language(NamedTuple):
    oid: int
    compile: Callable[[Routine, Namespace], Program]
    check: Callable[[Routine, Namespace], object] | None = None
    """What CREATE does to find mistakes in a body, if that is more than to compile it."""


LANGUAGES: dict[str, Language] = {}
"""Extension point: the languages in which a body can be written."""

AROUND_CALL: list[Callable[[Routine, Access, bool], AbstractContextManager[None]]] = []
"""Extension point: context managers around each run of a body. They are told whether a trigger has made the call."""

TRIGGER_VARIABLES = (
    *("new", "old", "tg_name", "tg_when", "tg_level", "tg_op", "tg_relid", "tg_relname", "tg_table_name"),
    *("tg_table_schema", "tg_nargs", "tg_argv"),
)
"""A trigger passes these as the arguments of its function."""

_PROGRAMS: WeakKeyDictionary[SessionState, WeakKeyDictionary[Catalog, dict[object, Program]]] = WeakKeyDictionary()
"""The programs that each session has compiled. A new catalog starts with none, so DDL has nothing to invalidate."""


def find_language(name: str) -> Language:
    if name in ("c", "internal"):
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, f"minidb does not support the language {name}")
    if name not in LANGUAGES:
        load_offered()
    if name not in LANGUAGES:
        raise SqlError(SqlState.UNDEFINED_OBJECT, f'language "{name}" does not exist')
    return LANGUAGES[name]


def call_function(oid: int, values: Sequence[Any], context: Context) -> list[Any]:
    """Return the results of one call. There is exactly one, unless the function returns a set."""
    routine = routine_with_oid(oid, session_of(context).names)
    if routine.is_strict and any(value is None for value in values):
        return [] if routine.returns_set else [None]
    has_written = context.transaction is None or context.transaction.id is not None
    return run_routine(Call(routine, routine.arguments(values), routine.returns, context, may_vacuum=not has_written))


def run_routine(call: Call, is_trigger: bool = False) -> list[Any]:
    check_interrupts()
    check_stack_depth()
    routine, session = call.routine, session_of(call.context)
    with ExitStack() as stack:
        for hook in AROUND_CALL:
            stack.enter_context(hook(routine, session, is_trigger))
        for name, value in routine.settings.items():
            stack.callback(session.state.set, name, session.state.settings.show(name), local=True)
            session.state.set(name, value, local=True)
        if session.state.settings is not call.context.settings:
            session = Access(session.state, session.state.names(as_query=False))
        return program_for(routine, call.returns, session).run(call).results


def program_for(routine: Routine, returns: SqlType, session: Access) -> Program:
    """A trigger's function is compiled for each row type that it `returns`."""
    state, names = session.state, session.names
    if state not in _PROGRAMS:
        _PROGRAMS[state] = WeakKeyDictionary()
    programs = _PROGRAMS[state].setdefault(names.catalog, {})
    key = routine.oid, returns, names.search_path
    if key not in programs:
        programs[key] = LANGUAGES[routine.language].compile(routine, names)
    return programs[key]
