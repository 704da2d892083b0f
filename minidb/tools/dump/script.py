"""One database as the SQL that makes it again.

The order breaks every cycle: first what rows need, then the rows, and then the rules that they obey. So two tables may
refer to each other, and each index is built in one go.
"""

from codecs import BOM_UTF8
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from graphlib import TopologicalSorter
from typing import TypeVar

from minidb.features.checks.check import Check
from minidb.features.comments.ddl import DATABASE, comment_text
from minidb.features.copy.options import copy_options
from minidb.features.copy.writer import write_rows
from minidb.features.databases.statements import MAINTENANCE_DATABASE
from minidb.features.dates.timestamps import TIMESTAMPTZ
from minidb.features.defaults.default import default_definition, default_tree
from minidb.features.deparser.definitions import constraint_definition, index_definition
from minidb.features.deparser.printer import quote_literal, quote_names, quote_path, type_text
from minidb.features.foreign_keys.key import ForeignKey
from minidb.features.locales.collation import NamedCollation
from minidb.features.sequences.sequence import Sequence, SequenceName, identity_of, identity_sequence
from minidb.features.views.definition import view_definition
from minidb.features.views.view import View
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import PUBLIC, Address, CatalogObject, Schema
from minidb.kernel.catalog.table import Relation, Table, TableColumn
from minidb.kernel.executor.result import Result
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import nodes_in
from minidb.kernel.session.session import Session
from minidb.kernel.types.batch import in_session
from minidb.kernel.types.collation import STANDARD, Collation
from minidb.tools.dump import collations
from minidb.tools.dump.collations import collation_definition

Kind = TypeVar("Kind", bound=CatalogObject)

_BEGIN = """BEGIN;
SET LOCAL search_path = pg_catalog, public;
SET LOCAL TimeZone = 'UTC';
SET LOCAL DateStyle = 'ISO, MDY';
SET LOCAL IntervalStyle = postgres;
SET LOCAL statement_timeout = 0;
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
        self.catalog = session.names().catalog
        self.names = Namespace(self.catalog, search_path=())

    def creation(self) -> str:
        start = f"CREATE DATABASE {quote_path(self.session.database_name)}"
        is_plain = (self.catalog.collation, self.catalog.collation.encoding) == (STANDARD, STANDARD.encoding)

        def statement(for_postgres: bool) -> str:
            if for_postgres and is_plain and self.session.database_name == MAINTENANCE_DATABASE:
                return ""  # PostgreSQL has it already
            return f"{start} {collations.database_options(self.catalog, for_postgres)};\n"

        return _for_each_system(statement)

    def pieces(self, default: Collation) -> Generator[bytes, None, None]:
        """`default` is that of the database which it will be loaded into."""
        yield _paragraph([_BEGIN])
        yield from map(_paragraph, self._before_rows(default))
        for table in self._every(Table):
            yield from self._rows(table)
        yield from map(_paragraph, self._after_rows())
        yield _paragraph(["COMMIT;\n"])
        if late := [line for table in self._every(Table) for line in self._rules(table, lasting=False)]:
            remark = "-- These depend on the clock or the session. All above is kept even if one fails.\n"
            yield _paragraph([remark, _BEGIN, _KEYS_UNCHECKED, *late, "COMMIT;\n"])

    def _before_rows(self, default: Collation) -> Iterator[list[str]]:
        yield self._comment(DATABASE, f"DATABASE {quote_path(self.session.database_name)}")
        for schema in self._every(Schema):
            yield [f"CREATE SCHEMA {_name(schema)};\n"] * (schema.name != PUBLIC) + self._comments(schema)
        yield [
            f"CREATE COLLATION {_name(item)} {collation_definition(item.collation)};\n"
            for item in self._every(NamedCollation)
        ]
        yield [_for_each_system(self._mysql_collations)]
        yield [f"CREATE SEQUENCE {_name(item)};\n" for item in self._every(Sequence) if not item.is_identity]
        for table in self._every(Table):
            yield [_for_each_system(partial(self._table, table, default)), *self._comments(table)]

    def _after_rows(self) -> Iterator[list[str]]:
        yield [line for sequence in self._every(Sequence) for line in self._sequence(sequence)]
        for table in self._every(Table):
            yield [*self._late_defaults(table), *self._indexes(table)]
        if any(table.constraints_of(ForeignKey) for table in self._every(Table)):
            yield [_KEYS_UNCHECKED]
        for table in self._every(Table):
            yield list(self._rules(table, lasting=True))
        needs = {view.oid: [relation.oid for relation in view.relations.values()] for view in self._every(View)}
        left_out: set[int] = set()
        for oid in TopologicalSorter(needs).static_order():
            if isinstance(view := self.names.by_oid(oid), View):
                start = f"CREATE VIEW {_name(view)}{_column_names(view)} AS"
                lines = [f"{start}\n  {view_definition(view, self.names)};\n", *self._comments(view)]
                if _has_mysql_meaning(view.query) or left_out.intersection(needs[oid]):
                    left_out.add(oid)
                    lines = [_only_for_minidb(lines, "a view")]
                yield lines

    def _mysql_collations(self, for_postgres: bool) -> str:
        lacking = collations.mysql_collations(self.catalog) if for_postgres else []
        start = "CREATE COLLATION IF NOT EXISTS pg_catalog."
        return "".join(f"{start}{each.name} {collation_definition(each)};\n" for each in lacking)

    def _table(self, table: Table, default: Collation, for_postgres: bool) -> str:
        if for_postgres and not default.is_deterministic:  # none of its databases can have such a default
            default = STANDARD
        columns = ",".join(f"\n    {self._column(table, column, default, for_postgres)}" for column in table.columns)
        return f"CREATE TABLE {_name(table)} ({columns}\n);\n"

    def _column(self, table: Table, column: TableColumn, default: Collation, for_postgres: bool) -> str:
        text = f"{quote_path(column.name)} {type_text(column.type)}"
        text += collations.column_clauses(column.collation, default, self.names, for_postgres)
        if identity := identity_of(column):
            sequence = identity_sequence(table, column, self.catalog)
            text += f" GENERATED {identity.upper()} AS IDENTITY (SEQUENCE NAME {_name(sequence)})"
        elif column.default and not _is_late(column):
            text += f" DEFAULT {default_definition(column, self.names)}"
        return text + " NOT NULL" * column.not_null

    def _late_defaults(self, table: Table) -> Iterator[str]:
        for column in table.columns:
            if _is_late(column) and (default := default_definition(column, self.names)):
                line = f"ALTER TABLE {_name(table)} ALTER COLUMN {quote_path(column.name)} SET DEFAULT {default};\n"
                yield _only_for_minidb([line], "a default") if _has_mysql_meaning(default_tree(column)) else line

    def _rows(self, table: Table) -> Iterator[bytes]:
        yield f"\nCOPY {_name(table)}{_column_names(table)} FROM stdin;\n".encode()
        with closing(self._run(f"TABLE {_name(table)}")) as result:
            batches = (in_session(batch, self.session.settings) for batch in result)
            lines = write_rows(batches, copy_options([], [], reading=False), [])
            first = next(lines, b"")
            yield rb"\357\273\277" + first[3:] if first.startswith(BOM_UTF8) else first  # or COPY would drop it
            yield from lines
        yield b"\\.\n"

    def _sequence(self, sequence: Sequence) -> Iterator[str]:
        """Its counter is in no snapshot. It is read afterwards, so it has passed every number in the rows."""
        with sequence.counter.lock:
            last, is_called = sequence.counter.last, sequence.counter.is_called
        following = last + sequence.increment * is_called
        is_at_end = not sequence.low <= following <= sequence.high
        options = f"AS {sequence.type} START {sequence.start} INCREMENT {sequence.increment} MINVALUE {sequence.low}"
        options += f" MAXVALUE {sequence.high}{' CYCLE' * sequence.cycles} RESTART {last if is_at_end else following}"
        yield f"ALTER SEQUENCE {_name(sequence)} {options};\n"
        if is_at_end:  # only then, because it prints a row
            yield f"SELECT setval({quote_literal(_name(sequence))}, {last});\n"
        if sequence.owner and not sequence.is_identity:
            table = self.catalog.table(sequence.owner.oid)
            (column,) = (column for column in table.columns if column.number == sequence.owner.number)
            yield f"ALTER SEQUENCE {_name(sequence)} OWNED BY {quote_path(table.schema, table.name, column.name)};\n"
        yield from self._comments(sequence)

    def _indexes(self, table: Table) -> Iterator[str]:
        for index in table.indexes:
            if index.constraint:
                yield from self._constraint(table, index)
            else:
                yield f"{index_definition(table, index, self.names)};\n"
                subject = f"INDEX {quote_path(table.schema, index.name)}"
                yield from self._comment(table.address_of(index), subject)

    def _rules(self, table: Table, lasting: bool) -> Iterator[str]:
        rules: list[Check | ForeignKey] = [
            *sorted(table.constraints_of(Check), key=lambda check: check.name),
            *table.constraints_of(ForeignKey),
        ]
        for rule in rules:
            if self._is_lasting(table, rule) == lasting:
                lines = self._constraint(table, rule)
                is_mysql = isinstance(rule, Check) and _has_mysql_meaning(rule.source)
                yield from [_only_for_minidb(lines, "a check")] if is_mysql else lines

    def _is_lasting(self, table: Table, rule: Check | ForeignKey) -> bool:
        """Whether rows that obey it now still will on another day, in another time zone."""
        if isinstance(rule, Check):
            return rule.condition.volatility is Volatility.IMMUTABLE
        parent = self.catalog.table(rule.parent_oid)
        pairs = zip(rule.columns, rule.parent_columns, strict=True)
        types = [{table.columns[own].type.oid, parent.columns[other].type.oid} for own, other in pairs]
        return not any(TIMESTAMPTZ.oid in pair and len(pair) > 1 for pair in types)

    def _constraint(self, table: Table, constraint: Index | Check | ForeignKey) -> Iterator[str]:
        name = f"CONSTRAINT {quote_path(constraint.name)}"
        text = constraint_definition(constraint, table, self.names, pretty=True)
        yield f"ALTER TABLE {_name(table)} ADD {name} {text};\n"
        yield from self._comment(table.address_of(constraint), f"{name} ON {_name(table)}")

    def _comments(self, item: CatalogObject) -> list[str]:
        """On the item, and on its columns."""
        lines = self._comment(Address(item.oid), f"{item.kind.upper()} {_name(item)}")
        for column in item.columns if isinstance(item, Table | View) else ():
            subject = f"COLUMN {_name(item)}.{quote_path(column.name)}"
            lines += self._comment(Address(item.oid, "column", column.number), subject)
        return lines

    def _comment(self, address: Address, subject: str) -> list[str]:
        text = comment_text(address, self.catalog)
        return [f"COMMENT ON {subject} IS {quote_literal(text)};\n"] if text else []

    def _every(self, kind: type[Kind]) -> list[Kind]:
        return sorted(self.catalog.every(kind), key=lambda item: (item.schema, item.name))

    def _run(self, sql: str) -> Result:
        (statement,) = self.session.parse(sql)
        return self.session.execute(statement)


def _for_each_system(text: Callable[[bool], str]) -> str:
    """`text(for_postgres)`, twice if the two differ. psql finds no variable MINIDB, and so reads the second."""
    own, other = text(False), text(True)
    return own if own == other else f"  \\if :{{?MINIDB}}\n{own}  \\else\n{_ONLY_POSTGRES}{other}  \\endif\n"


def _only_for_minidb(lines: Iterable[str], what: str) -> str:
    own = "".join(lines)
    warning = f"\\warn 'Skipping {what} that was made on the MySQL port of minidb.'\n"
    return _for_each_system(lambda for_postgres: warning if for_postgres else own)


def _has_mysql_meaning(tree: ast.Node | None) -> bool:
    """What was written on MySQL's port calls functions such as `mysql_divide`, which PostgreSQL lacks."""
    calls = [node for node, _ in nodes_in(tree) if isinstance(node, ast.Call)] if tree else []
    return any(call.name.startswith("mysql_") for call in calls)


def _paragraph(lines: Iterable[str]) -> bytes:
    text = "".join(lines)
    return (text and f"\n{text}").encode()


def _name(item: CatalogObject) -> str:
    return quote_path(item.schema, item.name)


def _column_names(relation: Relation) -> str:
    return quote_names(column.name for column in relation.columns)


def _is_late(column: TableColumn) -> bool:
    """Whether its default is set apart from its table: it may name a later relation, or be for minidb alone."""
    names_relation = any(isinstance(node, SequenceName) or node.type.is_reference for node in column.fallback.walk())
    return names_relation or _has_mysql_meaning(default_tree(column))
