"""One database as the SQL that makes it again.

The features say how their objects are made: see deparser/steps.py. This module puts the rows between those steps, and
marks the parts that differ for PostgreSQL.
"""

from codecs import BOM_UTF8
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing

from minidb.features.comments import Comment
from minidb.features.copy.options import copy_options
from minidb.features.copy.writer import write_rows
from minidb.features.databases import MAINTENANCE_DATABASE
from minidb.features.deparser.collations import collation_definition
from minidb.features.deparser.printer import quote_names, quote_path
from minidb.features.deparser.steps import Phase, Step, Target, define, full_name, in_order
from minidb.features.foreign_keys.key import ForeignKey
from minidb.features.routines.routine import Routine
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import Address
from minidb.kernel.catalog.table import Table
from minidb.kernel.executor.result import Result
from minidb.kernel.session.session import Session
from minidb.kernel.types.batch import in_session
from minidb.kernel.types.collation import STANDARD, Collation
from minidb.tools.dump import collations
from minidb.tools.dump.refreshing import refreshed_in_rounds

_BEGIN = """BEGIN;
SET LOCAL search_path = pg_catalog, public;
SET LOCAL TimeZone = 'UTC';
SET LOCAL DateStyle = 'ISO, MDY';
SET LOCAL IntervalStyle = postgres;
SET LOCAL statement_timeout = 0;
SET LOCAL check_function_bodies = off;
"""
_KEYS_UNCHECKED = "  \\if :{?MINIDB}\nSET LOCAL check_foreign_keys = off;\n  \\endif\n"
"""A row that was written with this setting off may have no parent, and the dump must still load."""
_ONLY_POSTGRES = "SET dump.for_postgresql = on; -- minidb refuses this part: give psql -v MINIDB=1\n"


class DatabaseDump:
    """Making one takes the snapshot. It needs a new session, all to itself."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._run("SET max_parallel_workers_per_gather = 0")  # so that the rows keep their order
        self._run("SET max_query_memory = 0")  # no value that could be stored is too large to keep
        self._run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        self._run("SELECT").close()
        self.catalog = session.names().catalog.without_temporary()
        self.names = Namespace(self.catalog, search_path=())

    def creation(self) -> str:
        start = f"CREATE DATABASE {quote_path(self.session.database_name)}"
        is_plain = (self.catalog.collation, self.catalog.collation.encoding) == (STANDARD, STANDARD.encoding)

        def statement(for_postgres: bool) -> str:
            if for_postgres and is_plain and self.session.database_name == MAINTENANCE_DATABASE:
                return ""  # PostgreSQL has it already
            return f"{start} {collations.database_options(self.catalog, for_postgres)};\n"

        return _for_each_system(statement(False), statement(True))

    def pieces(self, default: Collation) -> Generator[bytes, None, None]:
        """`default` is that of the database which it will be loaded into."""
        target = Target(self.names, self.session.database_name, default, is_dump=True)
        objects = sorted(self.catalog.objects.values(), key=lambda item: (item.schema, item.name))
        steps = {item.oid: list(define(item, target)) for item in objects if not isinstance(item, Comment)}
        comments = [step for item in self.catalog.every(Comment) for step in define(item, target)]
        ordered = [*in_order(steps), *sorted(comments, key=lambda step: step.sql)]
        has_routines = any(isinstance(item, Routine) for item in objects)
        phases = _scripts(refreshed_in_rounds(ordered) if has_routines else ordered)
        unstable = phases.pop(Phase.UNSTABLE_RULES)
        phases[Phase.COLLATIONS].append(_for_each_system(*map(self._mysql_collations, (False, True))))
        tables = [item for item in objects if isinstance(item, Table) and item.kind == "table"]
        if any(table.constraints_of(ForeignKey) for table in tables):
            phases[Phase.RULES].insert(0, _KEYS_UNCHECKED)

        yield _paragraph([_BEGIN])
        for phase, lines in phases.items():
            yield _paragraph(lines)
            if phase == Phase.TABLES:
                for table in tables:
                    yield from self._rows(table)
        yield _paragraph(["COMMIT;\n"])
        if unstable:
            remark = "-- These depend on the clock or the session. All above is kept even if one fails.\n"
            yield _paragraph([remark, _BEGIN, _KEYS_UNCHECKED, *unstable, "COMMIT;\n"])

    def _mysql_collations(self, for_postgres: bool) -> str:
        lacking = collations.mysql_collations(self.catalog) if for_postgres else []
        start = "CREATE COLLATION IF NOT EXISTS pg_catalog."
        return "".join(f"{start}{each.name} {collation_definition(each)};\n" for each in lacking)

    def _rows(self, table: Table) -> Iterator[bytes]:
        names = [column.name for column in table.columns if not column.generated]
        yield f"\nCOPY {full_name(table)}{quote_names(names)} FROM stdin;\n".encode()
        with closing(self._run(f"SELECT {', '.join(map(quote_path, names))} FROM {full_name(table)}")) as result:
            batches = (in_session(batch, self.session.settings) for batch in result)
            lines = write_rows(batches, copy_options([], [], reading=False), [])
            first = next(lines, b"")
            yield rb"\357\273\277" + first[3:] if first.startswith(BOM_UTF8) else first  # or COPY would drop it
            yield from lines
        yield b"\\.\n"

    def _run(self, sql: str) -> Result:
        (statement,) = self.session.parse(sql)
        return self.session.execute(statement)


def _scripts(steps: list[Step]) -> dict[int, list[str]]:
    """Return the text of each phase. A step that needs what is put off, or is only for minidb, is treated likewise."""
    phases: dict[int, list[str]] = {phase: [] for phase in Phase}
    unstable: set[Address | None] = set()
    only_for_minidb: set[Address | None] = set()
    for step in steps:
        own = f"{step.sql};\n"
        other = f"{step.for_postgres};\n" if step.for_postgres else own
        needs = {*step.needs, *(needed.whole for needed in step.needs)}
        if step.for_postgres == "" or needs & only_for_minidb:
            only_for_minidb.add(step.makes)
            other = "\\warn 'Skipping a definition that was made on the MySQL port of minidb.'\n"
        phase = Phase.UNSTABLE_RULES if needs & unstable else step.phase
        if phase == Phase.UNSTABLE_RULES:
            unstable.add(step.makes)
        phases[phase].append(_for_each_system(own, other))
    return phases


def _for_each_system(own: str, other: str) -> str:
    """Give minidb the first text and PostgreSQL the other. psql finds no variable MINIDB, and so reads the second."""
    return own if own == other else f"  \\if :{{?MINIDB}}\n{own}  \\else\n{_ONLY_POSTGRES}{other}  \\endif\n"


def _paragraph(lines: Iterable[str]) -> bytes:
    text = "".join(lines)
    return (text and f"\n{text}").encode()
