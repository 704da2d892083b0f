r"""`\wire`: the first rows of a result as PostgreSQL's clients get them, in text beside binary."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice, zip_longest

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.protocol.rows import data_rows
from minidb.kernel.protocol.writers import BinaryWriter, TextWriter
from minidb.kernel.types.batch import in_session
from minidb.tools.inspection.trial import one_statement, trial
from minidb.tools.repl.pictures.drawing import grid, legend, show
from minidb.tools.repl.shell import Shell
from minidb.tools.repl.tables import clip

ROWS_SHOWN = 3
HEADER_BYTES = 7
LINE_BYTES = 8
MOST_LINES = 4


def draw(shell: Shell, sql: str) -> None:
    with trial(session := shell.session), closing(session.execute(one_statement(session, sql))) as result:
        if (fields := result.fields) is None:
            raise SqlError(SqlState.SYNTAX_ERROR, "the statement returns no rows", hint="Add RETURNING *.")
        batches = (in_session(batch, session.settings) for batch in result)
        rows = islice((batch[at : at + 1] for batch in batches for at in range(len(batch))), ROWS_SHOWN + 1)
        formats = [[writer] * len(fields) for writer in (TextWriter(), BinaryWriter())]
        messages = [[b"".join(data_rows(row, writers)) for writers in formats] for row in rows]

    lines = []
    for number, (text, binary) in enumerate(messages[:ROWS_SHOWN], 1):
        headers = text[:HEADER_BYTES].hex(" "), binary[:HEADER_BYTES].hex(" ")
        lines.append(([f"row {number}", "", headers[0], "D", "", headers[1]], "cyan"))
        for field, (size, data), (binary_size, binary_data) in zip(fields, _values(text), _values(binary), strict=True):
            readable = [bytes(byte if 32 <= byte < 127 else 46 for byte in line).decode() for line in _lines(data)]
            columns = [clip(field.name, 9)], [size], _hex(data), readable, [binary_size], _hex(binary_data)
            lines += [(list(cells), "none") for cells in zip_longest(*columns, fillvalue="")]
    grid(shell.output, ["", "len", "text format", "", "len", "binary format"], lines)
    if not 0 < len(messages) <= ROWS_SHOWN:
        show(shell.output, "... and more rows" if messages else "There are no rows.")
    legend(shell.output, "A row is D, its length, its column count; then each 4-byte len and value.")


def _values(message: bytes) -> Iterator[tuple[str, bytes]]:
    """The length and the bytes of each value in a DataRow. NULL has the length -1."""
    at = HEADER_BYTES
    while at < len(message):
        length = int.from_bytes(message[at : at + 4], signed=True)
        yield str(length), message[at + 4 : (at := at + 4 + max(length, 0))]


def _lines(data: bytes) -> list[bytes]:
    return [data[at : at + LINE_BYTES] for at in range(0, min(len(data), MOST_LINES * LINE_BYTES), LINE_BYTES)]


def _hex(data: bytes) -> list[str]:
    return [*(line.hex(" ") for line in _lines(data)), *["..."] * (len(data) > MOST_LINES * LINE_BYTES)]
