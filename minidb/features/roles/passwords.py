r"""Passwords. A role's password is never stored. What is stored can check a login, but is not enough to make one.

Each port has its own way to log in, and so needs its own hash. tools/server/scram.py and tools/mysql/protocol.py have
the two exchanges.

`hashlib` and `hmac` load OpenSSL, which takes 3 MB. So they are imported only when there is a password to hash.

>>> stored = Password.of("secret")
>>> Verifier.parse(stored.verifier.text) == stored.verifier, stored.mysql_hash
(True, '*14E65567ABDB5135D0CFD9A70B3032C179A49EE7')
"""

import os
import re
import stringprep
import unicodedata
from base64 import b64decode, b64encode
from typing import NamedTuple, Self

from minidb.kernel.errors import SqlError, SqlState, unsupported

ITERATIONS = 4096
_KEY = "([A-Za-z0-9+/]{43}=)"
_VERIFIER = rf"SCRAM-SHA-256\$([0-9]{{1,9}}):([A-Za-z0-9+/]{{22}}==)\${_KEY}:{_KEY}"
_PROHIBITED = ("a1", "c21_c22", "c3", "c4", "c5", "c6", "c7", "c8", "c9")  # tables of RFC 3454


class Verifier(NamedTuple):
    """What SCRAM-SHA-256 keeps of a password."""

    iterations: int
    salt: bytes
    client_key_hash: bytes
    server_key: bytes

    @classmethod
    def of(cls, password: str) -> Self:
        salt = os.urandom(16)
        salted = _stretched(prepared(password).encode(errors="surrogateescape"), salt)
        return cls(ITERATIONS, salt, digest("sha256", sign(salted, b"Client Key")), sign(salted, b"Server Key"))

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Read PostgreSQL's notation, or return None if the text is not in it."""
        match = re.fullmatch(_VERIFIER, text)
        return cls(int(match[1]), *map(b64decode, match.groups()[1:])) if match else None

    @property
    def text(self) -> str:
        salt, client_key_hash, server_key = (b64encode(part).decode() for part in self[1:])
        return f"SCRAM-SHA-256${self.iterations}:{salt}${client_key_hash}:{server_key}"


class Password(NamedTuple):
    verifier: Verifier
    mysql_hash: str | None
    """None if the password came as a verifier alone. The role then cannot log in on MySQL's port."""

    @classmethod
    def of(cls, text: str, mysql_hash: str | None = None) -> Self:
        """A dump, and psql's `\\password`, give a verifier in place of the password."""
        if verifier := Verifier.parse(text):
            if mysql_hash and not re.fullmatch(r"\*[0-9A-F]{40}", mysql_hash):
                raise SqlError(SqlState.INVALID_PARAMETER_VALUE, "the hash after USING is not in MySQL's notation")
            return cls(verifier, mysql_hash)
        if mysql_hash or re.match(r"md5[0-9a-f]{32}$|SCRAM-SHA-256\$", text):
            raise unsupported("a password that is hashed in this way", hint="Give the password itself.")
        return cls(Verifier.of(text), hash_for_mysql(digest("sha1", text.encode())))


def hash_for_mysql(hashed_once: bytes) -> str:
    return "*" + digest("sha1", hashed_once).hex().upper()


def digest(algorithm: str, data: bytes) -> bytes:
    import hashlib

    return hashlib.new(algorithm, data).digest()


def sign(key: bytes, data: bytes) -> bytes:
    import hmac

    return hmac.digest(key, data, "sha256")


def _stretched(password: bytes, salt: bytes) -> bytes:
    """PBKDF2, which makes each guess slow. `hashlib` has it only where Python has OpenSSL, and a browser does not."""
    block, total = salt + (1).to_bytes(4), 0
    for _ in range(ITERATIONS):
        block = sign(password, block)
        total ^= int.from_bytes(block)
    return total.to_bytes(32)


def prepared(password: str) -> str:
    r"""SASLprep: one spelling for text that looks the same. Like libpq, it leaves alone what the standard forbids.

    >>> prepared("\N{ROMAN NUMERAL NINE}\N{NO-BREAK SPACE}a\N{SOFT HYPHEN}b"), prepared("\N{ROMAN NUMERAL NINE}\t")
    ('IX ab', 'Ⅸ\t')
    """
    spaced = (" " if stringprep.in_table_c12(character) else character for character in password)
    text = "".join(character for character in spaced if not stringprep.in_table_b1(character))
    if not text or any(getattr(stringprep, f"in_table_{table}")(each) for table in _PROHIBITED for each in text):
        return password
    right_to_left = [*map(stringprep.in_table_d1, text)]
    if any(right_to_left) and (any(map(stringprep.in_table_d2, text)) or not (right_to_left[0] and right_to_left[-1])):
        return password
    return unicodedata.normalize("NFKC", text)
