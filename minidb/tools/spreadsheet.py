r"""A result as CSV for a spreadsheet, rather than for a program.

A spreadsheet takes a cell that starts with `=` for a formula, and runs it. So text from a database could do things on
the computer of whoever opens the file. An apostrophe in front makes such a cell text. Numbers are left as they are.

>>> from minidb.kernel.types.batch import Columns
>>> from minidb.kernel.types.integers import INTEGER
>>> from minidb.kernel.types.text import TEXT
>>> rows = Columns([TEXT.column(["=1+1", None]), INTEGER.column([-2, 3])], 2)
>>> print(*b"".join(spreadsheet_csv([Field("a", TEXT), Field("b", INTEGER)], [rows])).decode("utf-8-sig").split())
"a","b" "'=1+1",-2 ,3
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence

from minidb.kernel.types.base import Category, Column, Field
from minidb.kernel.types.batch import Batch

_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
"""How a formula can start. In East Asian languages, the wide forms of the four signs count too."""


def spreadsheet_csv(fields: Sequence[Field], batches: Iterable[Batch]) -> Iterator[bytes]:
    """The file starts with a byte order mark, without which Excel would not read it as UTF-8."""
    yield BOM_UTF8 + _line(_as_text(field.name) for field in fields)
    for batch in filter(len, batches):
        yield b"".join(map(_line, zip(*map(_cells, batch.columns), strict=True)))


def _cells(column: Column) -> list[str]:
    texts = [value.decode() for value in column.type.format_all(column).tolist()]
    if column.type.category is Category.NUMBER:
        cells = [_quoted(text) if "," in text else text for text in texts]  # money has commas
    else:
        cells = list(map(_as_text, texts))
    return [cell or "" for cell in column.with_none(cells)]


def _as_text(text: str) -> str:
    return _quoted("'" + text if _FORMULA.match(text) else text)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _line(cells: Iterable[str]) -> bytes:
    return f"{','.join(cells)}\r\n".encode()
