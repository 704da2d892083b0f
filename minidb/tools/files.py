"""The user's files, for COPY, scripts and dumps. Whatever the operating system refuses becomes a `SqlError`."""

import codecs
import errno
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, NamedTuple, Self, TypeAlias

from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.platform.files import changing_folder, copy_permissions, replace, sync_file
from minidb.kernel.types.encodings import invalid_bytes

PIECE_BYTES = 2**20
STDIN, STDOUT = "/dev/stdin", "/dev/stdout"
"""These two names work on Windows too."""
DUMP_MARK = "-- minidb dump, format "
DATABASE_MARK = b"\x89minidb "
DUMP_FORMAT = 2
"""It goes up if dumps come to hold something that earlier releases would misread. Every older format still loads."""

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "UTF-8",
    codecs.BOM_UTF32_LE: "UTF-32",  # it begins as UTF-16's does
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}
_STATES: dict[int | None, SqlState] = {
    errno.ENOENT: SqlState.UNDEFINED_FILE,
    errno.EACCES: SqlState.INSUFFICIENT_PRIVILEGE,
    errno.EPERM: SqlState.INSUFFICIENT_PRIVILEGE,
    errno.EROFS: SqlState.INSUFFICIENT_PRIVILEGE,
    errno.EISDIR: SqlState.WRONG_OBJECT_TYPE,
    errno.ENOTDIR: SqlState.WRONG_OBJECT_TYPE,
}


BeforeRename: TypeAlias = Callable[[str, str], None]
"""It is given the path of the finished draft, and the path that the draft is about to take."""


class FileVersion(NamedTuple):
    """Identifies a file's contents: it changes when the file is written or replaced, but not when it is renamed."""

    device: int
    inode: int
    size: int
    modified: int

    @classmethod
    def of(cls, path: str) -> Self:
        status = os.stat(path)
        return cls(status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)


def stored_version(path: str) -> FileVersion | None:
    """None unless the path leads to an ordinary file that holds something, and that is not our own output."""
    with suppress(OSError, ValueError):
        status = os.stat(location := os.path.expanduser(path))
        if stat.S_ISREG(status.st_mode) and status.st_size and _standard_stream(status) is None:
            return FileVersion.of(location)
    return None


def real_path(path: str) -> str:
    """The same text for every way of spelling one path."""
    return os.path.realpath(os.path.expanduser(path))


def state_folder() -> str:
    """Where minidb keeps the user's history and rescue files."""
    from platformdirs import user_state_dir  # few runs need it, and start-up should be quick

    return user_state_dir("minidb", appauthor=False)


def read_file(path: str) -> Iterator[bytes]:
    """The file in pieces. It is opened when the first one is asked for."""
    with _opening(path, "reading") as location, open(os.dup(0) if path == STDIN else location, "rb") as file:
        while piece := file.read(PIECE_BYTES):
            yield piece


def write_file(path: str, pieces: Iterable[bytes], before_rename: BeforeRename | None = None) -> None:
    """Write all the pieces, or leave the file as it was: the query behind them may fail at its last row."""
    with _opening(path, "writing") as location:
        try:
            existing = os.stat(1 if path == STDOUT else location)
        except FileNotFoundError:
            return _replace(location, pieces, None, before_rename)
        # The shell may have sent our own output to this file. Then its place in the file must be shared.
        descriptor = 1 if path == STDOUT else _standard_stream(existing)
        if descriptor is None and stat.S_ISREG(existing.st_mode):
            _refuse_database_file(location)
            os.close(os.open(location, os.O_WRONLY))  # renaming over a read-only file would succeed
            return _replace(location, pieces, existing, before_rename)
        with open(location if descriptor is None else os.dup(descriptor), "wb") as stream:
            return stream.writelines(pieces)


def check_writable(path: str) -> None:
    """Raise now what `write_file` would raise in opening this path, and change nothing."""
    with _opening(path, "writing") as location:
        with suppress(FileNotFoundError):
            if not (stat.S_ISREG(mode := os.stat(location).st_mode) or stat.S_ISDIR(mode)):
                return  # a pipe's reader may come later
            os.close(os.open(location, os.O_WRONLY))
        with _draft(os.path.realpath(location), 0o600):
            pass


def marked_encoding(data: bytes) -> str | None:
    """The encoding that a byte order mark names, if the data starts with one."""
    return next((name for mark, name in _BYTE_ORDER_MARKS.items() if data.startswith(mark)), None)


def decode_script(data: bytes, name: str) -> str:
    r"""A script's text. It is UTF-8, unless a byte order mark says otherwise.

    >>> decode_script("SELECT\r\n'å'".encode("utf-16"), "notepad.sql")
    "SELECT\n'å'"
    """
    if data.startswith(DATABASE_MARK):
        hint = 'Open it with "minidb FILE", without -f.'
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{name}" is a database file, and not a script', hint=hint)
    encoding = marked_encoding(data) or "UTF-8"
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding, "replace")
        raise _not_text(error.object[error.start : error.end], encoding, name, before) from None
    if "\0" in text:
        raise _not_text(b"\0", encoding, name, text.partition("\0")[0])
    if "\n" not in text:
        text = text.replace("\r", "\n")
    _check_dump(text, name)
    # Where only some lines end in CRLF, as in a dump of text typed on Windows, the carriage returns are data.
    return text.replace("\r\n", "\n") if text.count("\r\n") == text.count("\n") else text


def _check_dump(text: str, name: str) -> None:
    """If the script is one of our dumps, make sure that it can be loaded whole before any of it runs."""
    if not (header := re.match(rf"\s*{DUMP_MARK}([0-9]{{1,9}})", text)):
        return
    if int(header[1]) > DUMP_FORMAT:
        raise unsupported(f'format {header[1]} of the dump "{name}"', hint="A later release of minidb wrote it.")
    if "\n\\endif" not in text:
        hint = "Its last line should be \\endif. To load what there is, remove its first line."
        raise SqlError(SqlState.BAD_COPY_FILE_FORMAT, f'the dump "{name}" was cut short', hint=hint)


def _not_text(found: bytes, encoding: str, name: str, before: str) -> SqlError:
    message = invalid_bytes(found, encoding.replace("-", "")).message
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


def _refuse_database_file(location: str) -> None:
    """A dump or a COPY must not take the place of a database file or its log, which may well be open."""
    with suppress(PermissionError), open(location, "rb") as file:
        if file.read(len(DATABASE_MARK)) == DATABASE_MARK:
            raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{location}" is a database file', hint="Choose another name.")


def _standard_stream(file: os.stat_result) -> int | None:
    for descriptor in (1, 2):
        with suppress(OSError):  # it may be closed
            if file.st_ino and os.path.samestat(file, os.fstat(descriptor)):
                return descriptor
    return None


def _replace(
    location: str, pieces: Iterable[bytes], old: os.stat_result | None, before_rename: BeforeRename | None
) -> None:
    """Write a draft beside the file, then rename it, which happens all at once or not at all."""
    target = os.path.realpath(location)  # a symbolic link stays one
    with _draft(target, 0o600 if old else 0o666) as file:
        if old:
            copy_permissions(target, file.name, file.fileno())
        file.writelines(pieces)
        file.flush()
        sync_file(file.fileno())  # or after a power cut the name could lead to an empty file
        file.close()  # Windows cannot rename a file that is open
        with changing_folder(os.path.dirname(target)):
            if before_rename:
                before_rename(file.name, target)
            replace(file.name, target)


@contextmanager
def _draft(target: str, mode: int) -> Iterator[BinaryIO]:
    """A new file in the target's folder, which is removed unless it has been renamed."""
    draft = os.path.join(os.path.dirname(target), f".minidb-{os.urandom(8).hex()}")
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            yield file
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
