"""When an extension goes wrong, the statement fails with an error that points at its author's line."""

import inspect
import linecache
import reprlib
import site
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from traceback import walk_tb
from types import CodeType
from typing import Any

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.transactions.locks import BlockedError

_LIBRARIES = (
    str(Path(__file__).parents[1]),
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *site.getsitepackages(),
)


@cache
def is_library(file: str) -> bool:
    """Whether a file is part of Python, of minidb or of an installed package."""
    return file.startswith(("<frozen", "<attrs")) or any(map(Path(file).is_relative_to, _LIBRARIES))


@contextmanager
def blaming(culprit: Any) -> Iterator[None]:
    """Around calls of a function, or of a class's methods."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if isinstance(error, SqlError | BlockedError):  # it is only passing through, as a cancellation does
            raise
        raise raised(culprit, error) from error


def rows_from(generator: Any, *arguments: Any) -> Iterator[Any]:
    if isinstance(rows := generator(*arguments), str | bytes) or not isinstance(rows, Iterable):
        raise wrong_result(generator, rows, "its rows, with yield")
    return iter(rows)


def raised(culprit: Any, error: BaseException) -> SqlError:
    """It points at the innermost line that is the author's own."""
    lines = [(frame.f_code, line) for frame, line in walk_tb(error.__traceback__)]
    own = [_place(code, line) for code, line in lines if not is_library(code.co_filename)]
    message = f"{getattr(culprit, '__qualname__', culprit)} raised {type(error).__name__}: {error}".removesuffix(": ")
    return SqlError(SqlState.EXTERNAL_ROUTINE_EXCEPTION, message, context=own[-1] if own else definition(culprit))


def wrong_result(culprit: Any, value: object, wanted: str) -> SqlError:
    message = f"{culprit.__qualname__} gave {reprlib.repr(value)} ({type(value).__name__}), but must give {wanted}"
    return SqlError(SqlState.DATATYPE_MISMATCH, message, context=definition(culprit))


def definition(culprit: Any) -> str | None:
    """Where a function is defined. For a class, its file."""
    if not (code := getattr(inspect.unwrap(culprit), "__code__", None)):
        return getattr(inspect.getmodule(culprit), "__file__", None)
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :]  # which begin with any decorators
    return _place(code, code.co_firstlineno + next((at for at, line in enumerate(lines) if "def " in line), 0))


def _place(code: CodeType, line: int) -> str:
    linecache.checkcache(code.co_filename)
    source = linecache.getline(code.co_filename, line).strip()
    return f"{code.co_filename}, line {line}, in {code.co_name}: {source}".removesuffix(": ")
