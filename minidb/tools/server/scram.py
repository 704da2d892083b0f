"""SCRAM-SHA-256 (RFC 5802 and 7677): the client proves that it knows the password, without sending it.

    client: its nonce
    server: both nonces, and the salt with which the password becomes a *client key*
    client: that key, masked by a signature of all that has been said
    server: a signature of its own, which shows that it knew the password too

The server keeps only a hash of the client key. That is enough to compute the mask, take it off and check the key.
"""

import hashlib
import hmac
import os
import re
import stringprep
import unicodedata
from base64 import b64decode, b64encode
from typing import NamedTuple, Self

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.protocol.framing import INT32, Reader, message, violation
from minidb.kernel.server.access import Authenticator
from minidb.kernel.server.channel import Channel

MECHANISM = "SCRAM-SHA-256"
ITERATIONS = 4096
SASL, SASL_CONTINUE, SASL_FINAL = 10, 11, 12  # the steps of the Authentication message

# The user's name came in the start-up message, so the one here is ignored. Binding to a channel would need TLS.
_FIRST = re.compile(rb"(?P<header>[ny],,)(?P<said>n=[^,]*,r=(?P<nonce>[!-+\--~]+)(,.*)?)")
_FINAL = re.compile(rb"(?P<said>c=(?P<header>[^,]*),r=(?P<nonce>[^,]*)(,.*)?),p=(?P<proof>[A-Za-z0-9+/]{43}=)")
_PROHIBITED = ("a1", "c21_c22", "c3", "c4", "c5", "c6", "c7", "c8", "c9")  # tables of RFC 3454


class Verifier(NamedTuple):
    salt: bytes
    client_key_hash: bytes
    server_key: bytes

    @classmethod
    def of(cls, password: str) -> Self:
        salt = os.urandom(16)
        salted = hashlib.pbkdf2_hmac("sha256", prepared(password).encode(errors="surrogateescape"), salt, ITERATIONS)
        return cls(salt, hashlib.sha256(_sign(salted, b"Client Key")).digest(), _sign(salted, b"Server Key"))


class ScramAuthenticator(Authenticator):
    def __init__(self, password: str | None) -> None:
        if password == "":
            raise SqlError(SqlState.INVALID_PASSWORD, "the password is empty")
        super().__init__(password)
        self._verifier = None if self.password is None else Verifier.of(self.password)

    def knows_password(self, channel: Channel, password: str) -> bool:
        assert self._verifier is not None
        salt, client_key_hash, server_key = self._verifier
        choice = Reader(channel.ask(_authentication(SASL, MECHANISM.encode() + b"\0\0")))
        if choice.string() != MECHANISM or not (first := _FIRST.fullmatch(choice.value() or b"")):
            raise violation("malformed SCRAM message")
        nonce = first["nonce"] + b64encode(os.urandom(18))
        challenge = b"r=%b,s=%b,i=%d" % (nonce, b64encode(salt), ITERATIONS)

        final = _FINAL.fullmatch(channel.ask(_authentication(SASL_CONTINUE, challenge)))
        if not final or (final["header"], final["nonce"]) != (b64encode(first["header"]), nonce):
            raise violation("malformed SCRAM message")
        transcript = b",".join([first["said"], challenge, final["said"]])
        mask = _sign(client_key_hash, transcript)
        client_key = bytes(a ^ b for a, b in zip(b64decode(final["proof"]), mask, strict=True))
        if not hmac.compare_digest(hashlib.sha256(client_key).digest(), client_key_hash):
            return False
        channel.send(_authentication(SASL_FINAL, b"v=" + b64encode(_sign(server_key, transcript))))
        return True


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


def _authentication(step: int, data: bytes) -> bytes:
    return message(b"R", INT32.pack(step) + data)


def _sign(key: bytes, data: bytes) -> bytes:
    return hmac.digest(key, data, "sha256")
