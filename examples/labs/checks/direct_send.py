"""Idea 4. The checks count Python's steps and objects for a column, and the calls that convert a character set."""

import struct
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from minidb.features.dates.types import DATE
from minidb.features.encodings import LATIN1, OtherEncoding
from minidb.features.numeric.type import NUMERIC
from minidb.kernel.errors import SqlError
from minidb.kernel.protocol.rows import to_cells
from minidb.kernel.protocol.writers import BinaryWriter, TextWriter
from minidb.kernel.types.base import Column
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.integers import BIGINT, INTEGER, SMALLINT, format_digits
from minidb.kernel.types.text import TEXT

from .reports import WrongError, expect, expect_list, given, require
from .tools import calls_of, work_of

MANY = 5000


def sent(column: Column, writer: Any) -> list[bytes | None]:
    given(f"{writer}, and a column of {column.type.name} with {column[:8].to_list()}")
    return to_cells(column, writer).to_list()


def require_no_step_for_each(description: str, action: Any) -> None:
    given(description)
    action()  # which may fill a cache
    work = work_of(action)
    got = f"{work.steps:,} lines of Python run, and {work.objects:,} objects made"
    require(max(work) < MANY // 5, f"no line of Python and no object for each of the {MANY:,} values", got)


def stage1_binary() -> None:
    """Numbers and dates go out in binary as they are stored, but big-endian."""
    for sql_type, code, values in (
        (SMALLINT, "h", [1, -2, 256]),
        (INTEGER, "i", [0, None, -(2**31)]),
        (BIGINT, "q", [100_000_000_000, 2**56]),
        (DOUBLE, "d", [1.5, -0.0]),
        (BOOLEAN, "?", [True, False]),
        (DATE, "i", [-1, 9000]),
    ):
        wanted = [None if value is None else struct.pack(f">{code}", value) for value in values]
        expect_list(sent(column := sql_type.column(list(values)), BinaryWriter()), wanted, "cell")
        expect(column.to_list(), values, "the column, which may be a table's page, to be still")
    many = Column(BIGINT, np.arange(MANY) * 1001)
    require_no_step_for_each("BinaryWriter and a column of bigint", partial(to_cells, many, BinaryWriter()))


def stage2_text() -> None:
    """Text for a UTF-8 client is sent as it is stored."""
    for values in ["a", "", None, "größe"], ["x" * 1000, "y"]:
        expect_list(
            sent(TEXT.column(values), TextWriter()), [item if item is None else item.encode() for item in values]
        )
    many = TEXT.column([f"größe {number}" for number in range(MANY)])
    require_no_step_for_each("TextWriter and a column of text", partial(to_cells, many, TextWriter()))


def stage2_other_character_sets() -> None:
    """Text for another client is converted, but not what lies under a NULL."""
    writer = TextWriter(encoding=LATIN1)
    expect_list(sent(TEXT.column(["größe", "a", None]), writer), [b"gr\xf6\xdfe", b"a", None], "cell")
    hidden = Column(TEXT, TEXT.column(["é", "€"]).values, np.array([False, True]))
    expect_list(sent(hidden, writer), [b"\xe9", None], "cell")
    try:
        cells = sent(TEXT.column(["a", "€"]), writer)
    except SqlError as error:
        expect(error.state.value, "22P05", "the error")
    else:
        raise WrongError("the error 22P05, since LATIN1 has no €", f"the cells {cells}")


def stage3_ascii_types() -> None:
    """Numbers and dates are known to be ASCII, so nobody asks about converting them."""
    for column, wanted in (
        (INTEGER.column([7, None, -120]), [b"7", None, b"-120"]),
        (NUMERIC.column([Decimal("1.50"), Decimal("-0.05")]), [b"1.50", b"-0.05"]),
        (DATE.column([0, 366]), [b"2000-01-01", b"2001-01-01"]),
        (BOOLEAN.column([True, False]), [b"t", b"f"]),
    ):
        with calls_of(OtherEncoding, "from_utf8") as single, calls_of(OtherEncoding, "all_from_utf8") as whole:
            expect_list(sent(column, TextWriter(encoding=LATIN1)), wanted, "cell")
            require(not single and not whole, "no call that converts", f"{len(single + whole)} of them")
            expect_list(sent(column, TextWriter(direct=False, encoding=LATIN1)), wanted, "cell")
            require(single, "the slow path, which converts each value", "no call of from_utf8")
    many = Column(DATE, np.arange(MANY, dtype=np.int32))
    require_no_step_for_each("TextWriter and a column of date", partial(to_cells, many, TextWriter()))


def stage4_digits() -> None:
    """A column of integers becomes digits with no string for each value."""
    powers = [10**power + step for power in range(19) for step in (-1, 0)]
    for values in [0], [5, 42, 7], [-1, 1], [100, 999], [2**63 - 1, -(2**63)], powers, [-item for item in powers], []:
        given(f"format_digits for {values}, 20 times over")
        digits = format_digits(np.array(values * 20, np.int64))
        expect_list(digits.tolist(), [b"%d" % item for item in values * 20], "string")
    many = Column(BIGINT, np.arange(MANY) * 100_003 - 10**8)
    require_no_step_for_each("TextWriter and a column of bigint", partial(to_cells, many, TextWriter()))


def stage4_scale() -> None:
    """A scale puts in the point."""
    for values, scale in ([7, -1250, 30, 0], 2), ([-5, 123456], 1), ([1, -1], 18), ([-32768, 9], 3):
        given(f"format_digits for {values}, with scale={scale}")
        wanted = [f"{Decimal(value).scaleb(-scale):f}".encode() for value in values]
        expect_list(format_digits(np.array(values), scale).tolist(), wanted, "string")
    require_no_step_for_each("format_digits with scale=2", partial(format_digits, np.arange(MANY) - 99, 2))
