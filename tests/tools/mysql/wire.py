"""A client that sends exactly the bytes that it is given, and parses no more than it must."""

import socket
import struct
from hashlib import sha1

PROTOCOL_41, SECURE, WITH_DB, PLUGIN_AUTH = 1 << 9, 1 << 15, 1 << 3, 1 << 19
NATIVE = b"mysql_native_password"


def proof(password, challenge):
    once = sha1(password).digest()
    return bytes(a ^ b for a, b in zip(once, sha1(challenge + sha1(once).digest()).digest(), strict=True))


def error_number(payload):
    return int.from_bytes(payload[1:3], "little") if payload[0] == 0xFF else None


class Wire:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=30)
        self.input, self.sequence = self.socket.makefile("rb"), 0
        rest = self.receive().partition(b"\0")[2]
        self.number, self.challenge = int.from_bytes(rest[:4], "little"), rest[4:12] + rest[31:43]

    def close(self):
        self.input.close()
        self.socket.close()

    def send(self, payload):
        self.socket.sendall(struct.pack("<I", len(payload) | self.sequence << 24) + payload)
        self.sequence += 1

    def receive(self):
        """The next packet, or None if the server has hung up."""
        if not (header := self.input.read(4)):
            return None
        assert header[3] == self.sequence % 256
        self.sequence += 1
        return self.input.read(int.from_bytes(header[:3], "little"))

    def log_in(self, password=b"", plugin=NATIVE, collation=45, database=b""):
        answer = proof(password, self.challenge) if password else b""
        start = struct.pack("<IIB23x", 1 | PROTOCOL_41 | SECURE | WITH_DB | PLUGIN_AUTH, 2**24, collation)
        self.send(start + b"ada\0" + bytes([len(answer)]) + answer + database + b"\0" + plugin + b"\0")
        return self.receive()

    def command(self, payload):
        self.sequence = 0
        self.send(payload)

    def ask(self, payload):
        """The one packet of the answer, or else the definitions and the rows."""
        self.command(payload)
        first = self.receive()
        return first if first[0] in (0, 0xFE, 0xFF) else (self.until_eof(), self.until_eof())

    def until_eof(self):
        found = []
        while (payload := self.receive())[0] != 0xFE:
            found.append(payload)
            if payload[0] == 0xFF:
                break
        return found

    def query(self, sql):
        return self.ask(b"\x03" + sql.encode())

    def prepare(self, sql):
        answer = self.ask(b"\x16" + sql.encode())
        assert answer[0] == 0, answer
        for _ in filter(None, struct.unpack_from("<HH", answer, 5)):
            self.until_eof()
        return answer[1:5]

    def execute(self, statement, parameters=b""):
        return self.ask(b"\x17" + statement + b"\0\1\0\0\0" + parameters)
