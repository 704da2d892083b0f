"""The functions of pg_catalog that return rows of several columns. pg_dump and JDBC's driver call them.

SELECT * FROM pg_options_to_table('{a=1}')        gives ('a', '1'), as `option_name` and `option_value`
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from minidb.features.arrays.spelled import Items
from minidb.features.arrays.types import TEXTS
from minidb.features.system_types.types import INT2VECTOR, LETTER
from minidb.features.whole_rows.types import record_type
from minidb.kernel.expressions.registry import table_function
from minidb.kernel.parser import keywords
from minidb.kernel.types.base import Column, Field, SqlType
from minidb.kernel.types.integers import INTEGER, SMALLINT
from minidb.kernel.types.text import TEXT

Rows = Iterable[tuple[object, ...]]


def _add(name: str, parameters: list[SqlType], make_rows: Callable[..., Rows], **columns: SqlType) -> None:
    row_type = record_type(Field(*column) for column in columns.items())

    @table_function(name, *parameters, returns=row_type)
    def body(*arguments: Any) -> Iterator[Column]:
        if rows := list(make_rows(*arguments)):
            yield row_type.encode(rows)


def _options(options: Items) -> Rows:
    parts = [option.partition("=") for option in options if option is not None]
    return [(name, value if equals else None) for name, equals, value in parts]


def _keywords() -> Rows:
    kinds = {"R": keywords.RESERVED, "T": keywords.FUNCTION_NAMES, "C": keywords.COLUMN_NAMES, "U": keywords.UNRESERVED}
    return sorted((word.lower(), letter) for letter, words in kinds.items() for word in words)


def _numbered(items: Items) -> Rows:
    return [(item, number) for number, item in enumerate(items, 1)]


_add("pg_options_to_table", [TEXTS], _options, option_name=TEXT, option_value=TEXT)
_add("pg_get_keywords", [], _keywords, word=TEXT, catcode=LETTER)
_add("information_schema._pg_expandarray", [INT2VECTOR], _numbered, x=SMALLINT, n=INTEGER)
