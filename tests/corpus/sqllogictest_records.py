"""The file format of sqllogictest: records, and whether an outcome is the one that a record expects."""

import gzip
import hashlib
import math
import re
from decimal import Decimal, InvalidOperation
from itertools import groupby
from typing import NamedTuple

from tests.differential.engines import Failure

ENGINE = "postgresql"
HASHED = re.compile(r"\d+ values hashing to [0-9a-f]{32}")


class Record(NamedTuple):
    line: int
    """Where its `statement` or `query` line is."""
    sql: str
    should_fail: bool = False
    kinds: str = ""
    """A letter for each column of a query: Integer, Real or Text. A statement has none."""
    order: str = "nosort"
    expected: tuple[str, ...] = ()


def read_records(path):
    """The records that apply to PostgreSQL, and so to minidb."""
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return list(parse_records(content.decode()))


def parse_records(text):
    numbered = enumerate(text.replace("\r\n", "\n").split("\n"), 1)
    uncommented = ((number, line) for number, line in numbered if not line.startswith("#"))
    for has_text, paragraph in groupby(uncommented, key=lambda item: bool(item[1].strip())):
        if not has_text:
            continue
        lines, applies = list(paragraph), True
        while (words := lines[0][1].split())[0] in ("skipif", "onlyif"):
            applies &= (words[1] == ENGINE) == (words[0] == "onlyif")
            del lines[0]
        number, body = lines[0][0], [line for _, line in lines[1:]]
        match words if applies else None:
            case None | ["hash-threshold", *_]:  # an expected result shows by itself whether it is hashed
                pass
            case ["halt", *_]:
                return
            case ["statement", verdict, *_]:
                yield Record(number, "\n".join(body), should_fail=verdict == "error")
            case ["query", kinds, *options]:
                end = body.index("----") if "----" in body else len(body)
                order = options[0] if options else "nosort"
                yield Record(number, "\n".join(body[:end]), False, kinds, order, tuple(body[end + 1 :]))
            case _:
                raise ValueError(f"line {number} starts no record: {lines[0][1]}")


def render(text, kind, type_name):
    """A value as the files write it."""
    if text is None:
        return "NULL"
    if type_name == "bool":
        text = "1" if text == "t" else "0"
    if kind == "T":
        return re.sub(r"[^ -~]", "@", text) or "(empty)"
    try:
        number = Decimal(text)
    except InvalidOperation:
        number = Decimal(0)  # as C's atoi and atof read a word
    if not math.isfinite(number):
        return text
    return str(int(number)) if kind == "I" else f"{float(number):.3f}"


def rendered_values(record, answer):
    columns = [(kind, type_name) for kind, (_, type_name) in zip(record.kinds, answer.columns, strict=True)]
    rows = [[render(text, *column) for text, column in zip(row, columns, strict=True)] for row in answer.rows]
    values = [value for row in (sorted(rows) if record.order == "rowsort" else rows) for value in row]
    return sorted(values) if record.order == "valuesort" else values


def complaint(record, outcome):
    """What is wrong with an outcome, as a kind of fault and its details, or None if the record passes."""
    if isinstance(outcome, Failure):
        if record.should_fail and outcome.state != "XX000":
            return None
        return re.sub(r'"[^"]*"', '"_"', str(outcome).partition("\n")[0])[:120], str(outcome)
    if record.should_fail:
        return "no error", "it succeeded"
    if not record.kinds:
        return None
    if len(outcome.columns) != len(record.kinds):
        return "wrong number of columns", f"expected {len(record.kinds)}, got {len(outcome.columns)}"
    got = values = rendered_values(record, outcome)
    if len(record.expected) == 1 and HASHED.fullmatch(record.expected[0]):
        digest = hashlib.md5("".join(f"{value}\n" for value in values).encode(), usedforsecurity=False)
        got = [f"{len(values)} values hashing to {digest.hexdigest()}"]
    if tuple(got) == record.expected:
        return None
    return "wrong result", f"expected {' '.join(record.expected[:20])}; got {len(values)}: {' '.join(values[:20])}"
