"""SCRAM-SHA-256 (RFC 5802 and 7677): the client proves that it knows the password, without sending it.

    client: its nonce
    server: both nonces, and the salt with which the password becomes a *client key*
    client: that key, masked by a signature of all that has been said
    server: a signature of its own, which shows that it knew the password too

The server keeps only a hash of the client key. That is enough to compute the mask, take it off and check the key.
"""

import os
import re
from base64 import b64decode, b64encode

from minidb.features.roles.passwords import Verifier, sign
from minidb.features.roles.role import role_for_login
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.protocol.framing import INT32, Reader, message, violation
from minidb.kernel.server.access import Authenticator, wrong_password
from minidb.kernel.server.channel import Channel
from minidb.kernel.session.database import Database

MECHANISM = "SCRAM-SHA-256"
SASL, SASL_CONTINUE, SASL_FINAL = 10, 11, 12  # the steps of the Authentication message

# The user's name came in the start-up message, so the one here is ignored. Binding to a channel would need TLS.
_FIRST = re.compile(rb"(?P<header>[ny],,)(?P<said>n=[^,]*,r=(?P<nonce>[!-+\--~]+)(,.*)?)")
_FINAL = re.compile(rb"(?P<said>c=(?P<header>[^,]*),r=(?P<nonce>[^,]*)(,.*)?),p=(?P<proof>[A-Za-z0-9+/]{43}=)")


class ScramAuthenticator(Authenticator):
    def __init__(self, password: str | None) -> None:
        if password == "":
            raise SqlError(SqlState.INVALID_PASSWORD, "the password is empty")
        super().__init__(password)
        self._verifier = None if self.password is None else Verifier.of(self.password)

    def authenticate(self, channel: Channel, user: str, database: Database | None = None, name: str = "") -> int:
        """A role that has a password needs that one. Under any other name, the client must be the administrator."""
        role = role_for_login(user, database, database.name_for_login(name, user)) if database else None
        if role is None or role.password is None:
            return super().authenticate(channel, user)
        if not self._proves(channel, role.password.verifier):
            raise wrong_password(user)
        return role.oid

    def knows_password(self, channel: Channel, password: str) -> bool:
        assert self._verifier is not None
        return self._proves(channel, self._verifier)

    def _proves(self, channel: Channel, verifier: Verifier) -> bool:
        import hashlib
        import hmac  # they load OpenSSL, which a server without passwords has no use for

        iterations, salt, client_key_hash, server_key = verifier
        choice = Reader(channel.ask(_authentication(SASL, MECHANISM.encode() + b"\0\0")))
        if choice.string() != MECHANISM or not (first := _FIRST.fullmatch(choice.value() or b"")):
            raise violation("malformed SCRAM message")
        nonce = first["nonce"] + b64encode(os.urandom(18))
        challenge = b"r=%b,s=%b,i=%d" % (nonce, b64encode(salt), iterations)

        final = _FINAL.fullmatch(channel.ask(_authentication(SASL_CONTINUE, challenge)))
        if not final or (final["header"], final["nonce"]) != (b64encode(first["header"]), nonce):
            raise violation("malformed SCRAM message")
        transcript = b",".join([first["said"], challenge, final["said"]])
        mask = sign(client_key_hash, transcript)
        client_key = bytes(a ^ b for a, b in zip(b64decode(final["proof"]), mask, strict=True))
        if not hmac.compare_digest(hashlib.sha256(client_key).digest(), client_key_hash):
            return False
        channel.send(_authentication(SASL_FINAL, b"v=" + b64encode(sign(server_key, transcript))))
        return True


def _authentication(step: int, data: bytes) -> bytes:
    return message(b"R", INT32.pack(step) + data)
