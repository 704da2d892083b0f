"""A paged table, and the operators that read and write it. Above these operators, a plan is like any other.

    DELETE FROM t WHERE id = 7          Paged Delete on t           calls HeapFile.delete with each row's ctid
                                          Filter: id = 7
                                            Paged Scan on t         gives a batch for each page of HeapFile.scan

A row is stored as a *record*: the text of its values, in JSON. So you can read the file with `strings`.

The table has no versions of rows. Its readers and writers lock the whole file, until their transactions end.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from attrs import field, frozen

from minidb.features.upsert.grammar import OnConflict
from minidb.kernel.binder.scope import Named, Scope, Source, table_columns
from minidb.kernel.binder.sources import bind_relation
from minidb.kernel.binder.writes import Write, WriteTarget, write_target
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.constraints import first_bad_row
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.transactions.locks import TableLockMode
from minidb.kernel.transactions.transactions import StaleError
from minidb.kernel.types.batch import Batch, Columns
from minidb.kernel.types.identifiers import SLOT_BITS, TID

from .heap_file import HeapFile
from .page import LONGEST_RECORD


@frozen(eq=False)
class PagedTable(Table):
    """Its rows are all in the file. The heap that it inherits stays empty."""

    file: HeapFile = field(kw_only=True)

    def locked_file(self, mode: TableLockMode, context: Context) -> HeapFile:
        assert context.transaction is not None
        with suppress(StaleError):  # the lock is ours by then, and the file has no snapshot that could be stale
            context.transaction.lock_table(self.file, mode)
        return self.file

    def record_of(self, row: Sequence[Any]) -> bytes:
        pairs = zip(self.columns, row, strict=False)
        texts = [None if value is None else column.type.format(value) for column, value in pairs]
        record = json.dumps(texts, ensure_ascii=False, separators=(",", ":")).encode()
        if len(record) > LONGEST_RECORD:
            message = f"row is too big: size {len(record)}, maximum size {LONGEST_RECORD}"
            raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, message)
        return record

    def batch_of(self, page_number: int, records: dict[int, bytes]) -> Batch:
        """Return the rows of a page, with their ctid as one more column."""
        rows = [json.loads(record) for record in records.values()]
        columns = [
            column.type.column([None if text is None else column.type.parse(text) for text in texts])
            for column, texts in zip(self.columns, zip(*rows, strict=True), strict=True)
        ]
        return Columns([*columns, TID.column([(page_number << SLOT_BITS) + slot for slot in records])], len(rows))


# The operators


@frozen(eq=False)
class PagedScan(Operator):
    table: PagedTable

    def batches(self, context: Context) -> Iterator[Batch]:
        for page_number, records in self.table.locked_file(TableLockMode.SHARE, context).scan():
            if records:
                yield self.table.batch_of(page_number, records)

    def explain(self) -> list[str]:
        return [f"Paged Scan on {self.table.name}"]


@frozen(eq=False)
class PagedModify(Operator):
    """An input row has the table's columns, and then the old row's ctid. An UPDATE deletes that and inserts anew."""

    child: Operator
    table: PagedTable
    verb: str

    def batches(self, context: Context) -> Iterator[Batch]:
        file = self.table.locked_file(TableLockMode.EXCLUSIVE, context)
        rows = self.child.collect(context)  # all at first, so that a scan below never meets the statement's own rows
        if rows is None:
            return
        if violation := first_bad_row(self.table, rows, context):
            raise violation[1]
        width = len(self.table.columns)
        values = zip(*(column.to_list() for column in rows.columns[:width]), strict=True)
        new = [self.table.record_of(row) for row in values] if self.verb != "Delete" else []
        old = rows.column(width).to_list() if self.verb != "Insert" else []

        file.before_write(context)
        for ctid in old:
            page_number, slot = divmod(ctid, 2**SLOT_BITS)
            file.delete(page_number, slot, context)
        for record in new:
            file.insert(record, context)
        yield from rows.split()

    def explain(self) -> list[str]:
        return [f"Paged {self.verb} on {self.table.name}"]


# Their logical nodes, and how the binder makes those


@frozen(eq=False, slots=False)
class ScanPlan(logical.Source):
    table: PagedTable


@frozen(eq=False, slots=False)
class ModifyPlan(logical.Unary):
    table: PagedTable
    verb: str


@make_operator.register
def _make_scan(plan: ScanPlan, planner: Planner) -> Planned:
    return Planned(PagedScan(plan.table), plan.outputs)


@make_operator.register
def _make_modify(plan: ModifyPlan, planner: Planner) -> Planned:
    return Planned(PagedModify(planner.choose_exact(plan.child), plan.table, plan.verb), plan.outputs)


@bind_relation.register
def _bind_scan(table: PagedTable, item: ast.FromTable, scope: Scope, qualified: bool) -> tuple[logical.Plan, Source]:
    label = item.alias.name if item.alias else table.name
    columns = table_columns(table, f"{label}." if qualified else "")
    ctid = Named("ctid", logical.Variable(TID, "ctid"))
    plan = ScanPlan(tuple(column.variable for column in (*columns, ctid)), table)
    return plan, Source(table.name, columns, item.table.schema or table.schema, system=[ctid], plan=plan)


@frozen
class PagedTarget(WriteTarget):
    table: PagedTable

    def read_from(self, plan: logical.Plan, filtering: bool) -> tuple[logical.Plan, Source]:
        """Put a paged scan in the place of the scan that the binder has made."""
        source = self.source(plan.outputs)
        if not filtering:
            return plan, source
        plan = ScanPlan(plan.outputs[: len(self.table.columns) + 1], self.table)
        return plan, self.readable(source._replace(system=[Named("ctid", plan.outputs[-1])]))

    def plan(self, write: Write) -> logical.Plan:
        if write.joined.scope.sources:
            raise unsupported("FROM or USING in a write to a paged table", self.item.span, "Use a subquery.")
        if any(isinstance(clause, OnConflict) for clause in write.statement.clauses):
            raise unsupported("ON CONFLICT for a paged table", self.item.span)
        values = write.old | write.new
        pairs = zip(table_columns(self.table), self.table.columns, strict=True)
        row = [logical.Definition(variable, values.get(name) or column.fallback) for (name, variable), column in pairs]
        ctid = logical.passed_on([write.scan.columns[len(row)]] if write.scan else [])
        return ModifyPlan(logical.Project(write.rows, (*row, *ctid)), self.table, type(write.statement).__name__)


@write_target.register
def _paged_target(table: PagedTable, item: ast.FromTable, scope: Scope) -> WriteTarget:
    return PagedTarget(item, table, table)
