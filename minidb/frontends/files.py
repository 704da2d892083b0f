"""The user's files, for COPY and for scripts. Whatever the operating system refuses becomes a `SqlError`."""

import codecs
import errno
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from minidb.errors import SqlError, SqlState
from minidb.types.text import invalid_bytes

PIECE_BYTES = 2**20

_STATES: dict[int | None, SqlState] = {
    errno.ENOENT: SqlState.UNDEFINED_FILE,
    errno.EACCES: SqlState.INSUFFICIENT_PRIVILEGE,
    errno.EPERM: SqlState.INSUFFICIENT_PRIVILEGE,
    errno.EROFS: SqlState.INSUFFICIENT_PRIVILEGE,
    errno.EISDIR: SqlState.WRONG_OBJECT_TYPE,
    errno.ENOTDIR: SqlState.WRONG_OBJECT_TYPE,
}


def read_file(path: str) -> Iterator[bytes]:
    """The file in pieces. It is opened when the first one is asked for."""
    with _opening(path, "reading") as location, open(location, "rb") as file:
        while piece := file.read(PIECE_BYTES):
            yield piece


def write_file(path: str, pieces: Iterable[bytes]) -> None:
    """Write all the pieces, or leave the file as it was: the query behind them may fail at its last row."""
    with _opening(path, "writing") as location:
        try:
            existing = os.stat(location)
        except FileNotFoundError:
            return _replace(location, pieces, None)
        # The shell may have sent our own output to this file. Then its place in the file must be shared.
        descriptor = _standard_stream(existing)
        if descriptor is None and stat.S_ISREG(existing.st_mode):
            os.close(os.open(location, os.O_WRONLY))  # renaming over a read-only file would succeed
            return _replace(location, pieces, stat.S_IMODE(existing.st_mode))
        with open(location if descriptor is None else os.dup(descriptor), "wb") as stream:
            return stream.writelines(pieces)


def decode_script(data: bytes, name: str) -> str:
    r"""A script's text. It is UTF-8, unless a byte order mark says UTF-16.

    >>> decode_script("SELECT\r\n'å'".encode("utf-16"), "notepad.sql")
    "SELECT\n'å'"
    """
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding, "replace")
        raise _not_text(error.object[error.start : error.end], encoding, name, before) from None
    if "\0" in text:
        raise _not_text(b"\0", encoding, name, text.partition("\0")[0])
    if "\n" not in text:
        return text.replace("\r", "\n")
    # Where only some lines end in CRLF, as in a dump of text typed on Windows, the carriage returns are data.
    return text.replace("\r\n", "\n") if text.count("\r\n") == text.count("\n") else text


def _not_text(found: bytes, encoding: str, name: str, before: str) -> SqlError:
    message = invalid_bytes(found).message.replace("UTF8", "UTF16" if encoding == "utf-16" else "UTF8")
    line = before.count("\n") + 1
    hint = "Save the script as UTF-8."
    return SqlError(SqlState.CHARACTER_NOT_IN_REPERTOIRE, message, hint=hint, context=f"{name}, line {line}")


@contextmanager
def _opening(path: str, purpose: str) -> Iterator[str]:
    """Gives the path with `~` expanded, and reports whatever goes wrong in using it."""
    failure = f'could not open file "{path}" for {purpose}'
    try:
        if not path or b"\0" in os.fsencode(path):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        yield os.path.expanduser(path)
    except UnicodeEncodeError:
        raise SqlError(SqlState.UNDEFINED_FILE, f"{failure}: the locale cannot spell its name") from None
    except OSError as error:
        if error.filename is None:  # it did open
            failure = f'could not finish {purpose} file "{path}"'
        raise SqlError(_STATES.get(error.errno, SqlState.IO_ERROR), f"{failure}: {error.strerror}") from None


def _standard_stream(file: os.stat_result) -> int | None:
    for descriptor in (1, 2):
        with suppress(OSError):  # it may be closed
            if os.path.samestat(file, os.fstat(descriptor)):
                return descriptor
    return None


def _replace(location: str, pieces: Iterable[bytes], mode: int | None) -> None:
    """Write a draft beside the file, then rename it, which happens all at once or not at all."""
    target = os.path.realpath(location)  # a symbolic link stays one
    draft = os.path.join(os.path.dirname(target), f".minidb-{os.urandom(8).hex()}")
    try:
        with open(draft, "xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.writelines(pieces)
        os.replace(draft, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
