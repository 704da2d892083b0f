"""A table whose pages all have the same few slots."""

from attrs import evolve

from minidb.features.alter.rewrite import rewrite, same_row
from minidb.features.create_table_as import CreateTableAs
from minidb.features.deparser.steps import storage_text
from minidb.features.storage_options.grammar import PageRows
from minidb.kernel.ddl.editor import Editor, edit_catalog, edit_with_clause
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.storage.heap import Heap
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.storage.page import Page
from minidb.kernel.storage.tuples import AttributeFormat, Layout, text_form

MOST_PAGES = 1000
"""Opening a page takes time in proportion to the number of pages."""
TEXT_BYTES = 32


class SmallPages(Heap):
    def __init__(self, memory: SharedMemory, page_rows: int) -> None:
        super().__init__(memory)
        self.page_rows = page_rows

    def emptied(self) -> Heap:
        return SmallPages(self.memory, self.page_rows)

    def _open_page(self, layout: Layout, incoming_rows: int, out_of_line_per_row: int) -> Page:
        """Take the number of the first page that VACUUM has freed, or else a new number."""
        number = next((page.number for page in self.pages if not page.capacity), len(self.pages))
        if number == MOST_PAGES:
            message = f"a table with the option page_rows can have at most {MOST_PAGES} pages"
            hint = "The option is for small examples. Make the table without it."
            raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, message, hint=hint)
        if self._newest is not None:
            layout = self.pages[self._newest].layout.widened(layout)
        page = Page.allocate(self.memory, Layout.shared(map(_roomy, layout.attributes)), self.page_rows, number)
        if number < len(self.pages):
            self.replace_pages([page])
        else:
            self.pages = [*self.pages, page]
        self._newest = number
        return page


def _roomy(attribute: AttributeFormat) -> AttributeFormat:
    """A row that does not fit a page's layout would open the next page early. So leave room for NULL and for text."""
    sql_type = attribute.type
    if sql_type.dtype.hasobject or sql_type.has_scale:
        return attribute._replace(has_flag=True)
    form = text_form(TEXT_BYTES) if sql_type.dtype.kind == "S" else sql_type.dtype
    return attribute.widened(AttributeFormat(sql_type, form, 0, has_flag=True))


@edit_with_clause.register
def create_with_small_pages(clause: PageRows, statement: ast.CreateTable | CreateTableAs, editor: Editor) -> Result:
    name = evolve(statement.table, schema=editor.schema_for(statement.table))
    is_new = not editor.names.find(name.name, name.schema)
    result = edit_catalog(evolve(statement, clauses=statement.clauses[1:]), editor)
    if is_new:
        table = editor.table(name)
        editor.put(table)  # this starts a step that sees the rows of CREATE TABLE AS
        rewrite(table, evolve(table, heap=SmallPages(editor.context.memory, clause.count)), same_row(table), editor)
    return result


@storage_text.register
def _page_rows_text(heap: SmallPages) -> str:
    return f" WITH (page_rows = {heap.page_rows})"
