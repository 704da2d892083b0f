"""Functions on bytea, and the ways between bytes and text. Cutting and searching are shared with text."""

import binascii
import re
from collections.abc import Callable
from typing import AnyStr

from minidb.features.bytea import from_escapes, from_hex
from minidb.features.scalar_functions import Integer, scalar_function, scalar_function_named
from minidb.features.strings.functions import check_size
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.interrupts import check_interrupts, interruptible


@scalar_function_named("||")
def join(left: bytes, right: bytes) -> bytes:
    check_size(len(left) + len(right))
    return left + right


@scalar_function
def get_byte(data: bytes, index: Integer) -> Integer:
    if not 0 <= index < len(data):
        raise SqlError(SqlState.ARRAY_SUBSCRIPT_ERROR, f"index {index} out of valid range, 0..{len(data) - 1}")
    return data[index]


@scalar_function
def md5(data: AnyStr) -> str:
    import hashlib  # it loads OpenSSL, which would slow every start

    return hashlib.md5(data.encode() if isinstance(data, str) else data, usedforsecurity=False).hexdigest()


# Bytes as text, in some notation


@scalar_function
def encode(data: bytes, notation: str) -> str:
    write, _ = _notation(notation)
    return write(data)


@scalar_function
def decode(text: str, notation: str) -> bytes:
    _, read = _notation(notation)
    return read(text)


def _notation(name: str) -> tuple[Callable[[bytes], str], Callable[[str], bytes]]:
    match name.lower():
        case "hex":
            return bytes.hex, from_hex
        case "base64":
            return _to_base64, _from_base64
        case "escape":
            return _to_escapes, from_escapes
    raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'unrecognized encoding: "{name}"')


def _to_escapes(data: bytes) -> str:
    def escaped(byte: re.Match[bytes]) -> bytes:
        check_interrupts()
        return b"\\%03o" % byte[0][0]

    return re.sub(rb"[\0\x80-\xff]", escaped, data.replace(b"\\", b"\\\\")).decode()


def _to_base64(data: bytes) -> str:
    """A line break follows every 57 bytes, which is 76 characters."""
    lines = (data[start : start + 57] for start in range(0, len(data), 57))
    return b"".join(binascii.b2a_base64(line, newline=len(line) == 57) for line in interruptible(lines)).decode()


def _from_base64(text: str) -> bytes:
    symbols = re.sub(r"[ \t\r\n]", "", text)
    if stray := re.search(r"[^A-Za-z0-9+/=]", symbols):
        message = f'invalid symbol "{stray[0]}" found while decoding base64 sequence'
    elif len(symbols) % 4:
        message = "invalid base64 end sequence"
    elif not re.fullmatch(r"[^=]*={0,2}", symbols):
        message = 'unexpected "=" while decoding base64 sequence'
    else:
        return binascii.a2b_base64(symbols)
    raise SqlError(SqlState.INVALID_PARAMETER_VALUE, message)
