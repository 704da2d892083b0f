"""The character sets of a connection, and the bytes of its strings.

A driver escapes a string byte by byte. That is safe only if a quote or a backslash can never be the second half of a
character, so a client may write in UTF-8 or latin1 and in nothing else.
"""

import re
from collections.abc import Iterable

from minidb.features.bytea import Verbatim
from minidb.features.encodings import MYSQL_LATIN1, find_character_set, mysql_name
from minidb.features.mysql_collations import MARIADB, MYSQL_LOCALES
from minidb.kernel.errors import unsupported
from minidb.kernel.interrupts import interruptible
from minidb.kernel.parser import ast
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.encodings import UTF8, Encoding
from minidb.tools.mysql.errors import MysqlError, Number

BINARY_ID = 63
SERVER_COLLATION = "utf8mb4_general_ci"
_COLLATION_IDS: dict[str, list[int]] = {
    "utf8mb4": [45, 46, *range(224, 248), 255, 33, 76, 83, *range(192, 216), 223],
    "latin1": [8, 5, 15, 31, 47, 48, 49, 94],
    "ucs2": [35],
    "utf16": [54],
    "utf32": [60],
}
"""On the wire a character set goes by the number of any of its collations. The first is its usual one."""
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def collation_id(encoding: Encoding) -> int:
    return _COLLATION_IDS[str(mysql_name(encoding))][0]


def name_with_id(number: int) -> str:
    return next((name for name, numbers in _COLLATION_IDS.items() if number in numbers), f"number {number}")


def character_set(name: str, of_client: bool = False) -> Encoding:
    if not (encoding := find_character_set(name)):
        hint = "Use utf8mb4 or latin1."
        raise MysqlError(Number.UNKNOWN_CHARACTER_SET, f'minidb does not support the character set "{name}"', hint)
    if of_client and encoding not in (UTF8, MYSQL_LATIN1):
        raise MysqlError(Number.WRONG_VALUE, f'a client cannot write in the character set "{name}"')
    return encoding


def usual_collation(name: str) -> str:
    """The collation that a character set has unless another is asked for."""
    return "latin1_swedish_ci" if character_set(name) == MYSQL_LATIN1 else SERVER_COLLATION


def database_collation(collation: Collation) -> str:
    """The default that a database has on this port. One that was made on the other port may have none of MySQL's."""
    if collation.name in MYSQL_LOCALES:
        return collation.name.removesuffix(MARIADB)
    return usual_collation(mysql_name(collation.encoding or UTF8) or "utf8mb4")


def engine_collation(name: str) -> str:
    """The engine's name for the collation that has MariaDB's rules.

    >>> engine_collation("utf8mb4_bin"), engine_collation("utf8mb4_0900_bin")
    ('utf8mb4_bin_mariadb', 'utf8mb4_0900_bin')
    """
    if name + MARIADB in MYSQL_LOCALES:
        return name + MARIADB
    if name.startswith("latin1_") and not name.endswith(MARIADB):
        raise unsupported(f"the collation {name} on MySQL's port", hint="Use latin1_swedish_ci or latin1_bin.")
    return name


def chosen_collation(options: Iterable[ast.Option]) -> str | None:
    """The collation that the options COLLATE and CHARACTER SET ask for, if they are there."""
    given = {option.name: str(option.value).lower() for option in options if option.value}
    if "character_set" not in given:
        return given.get("collate")
    name = given["character_set"]
    collation = given.get("collate", usual_collation(name))
    if find_character_set(collation.partition("_")[0]) != character_set(name):
        raise MysqlError(Number.WRONG_COLLATION, f'the collation "{collation}" is not of the character set "{name}"')
    return collation


def decoded(data: bytes, encoding: Encoding) -> str:
    """What a client wrote. Its strings may hold any bytes, so those that are not text are kept for `literal`."""
    utf8 = data if encoding == UTF8 else b"\0".join(map(encoding.to_utf8, interruptible(data.split(b"\0"))))
    return utf8.decode(errors="surrogateescape")


def original(text: str, encoding: Encoding) -> bytes:
    """The reverse of `decoded`."""
    return encoding.from_utf8(text.encode(errors="surrogateescape"))


def is_text(text: str) -> bool:
    return not _NOT_TEXT.search(text)


def reads_alike(text: str, encoding: Encoding) -> bool:
    """Whether the engine would read the same bytes from it as MySQL does."""
    return "\\" not in text and (encoding == UTF8 or text.isascii())


def literal(text: str, encoding: Encoding) -> str | bytes:
    r"""A client's string. It is bytes if it cannot be text, and otherwise whichever its place calls for.

    >>> literal("a\0", UTF8), literal("é", MYSQL_LATIN1).data
    (b'a\x00', b'\xe9')
    """
    if not is_text(text):
        return original(text, encoding)
    if reads_alike(text, encoding):
        return text
    verbatim = Verbatim(text)
    verbatim.data = original(text, encoding)
    return verbatim


def shown(text: str, encoding: Encoding) -> bytes:
    """A name or a message, which has to get through even if some of its characters cannot."""
    return text.encode(encoding.codec, "replace")
