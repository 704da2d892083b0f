"""What a client's session on the primary holds, as far as the messages in both directions show.

A replica may stand in for that session only if it can be made the same. Plain settings and prepared statements can be
sent to it again. Anything else that might change what a read means *pins* the client to the primary for good.
That includes every call of a function that is not known to be harmless.
Cursors, LISTEN, advisory locks and PREPARE need no pin, since whatever uses them is routed to the primary anyway.

Every doubt is settled the same way: a statement that is forgotten here, or an answer that is waited for in vain, only
means that the primary does the work.
"""

import re
from collections.abc import Callable

from minidb.kernel.server.startup import Login
from minidb.tools.proxy.link import COMPLETE, ERROR, READY
from minidb.tools.proxy.outline import Outline
from minidb.tools.proxy.pieces import HEADER_BYTES, REST, Piece
from minidb.tools.proxy.requests import CLOSE, FUNCTION_CALL, PARSE, QUERY, SYNC, name_of, text_of

MAX_SETTINGS = 100
NEUTRAL_KINDS = (REST, b"H", b"d", b"c", b"f")  # Flush and the data of a COPY neither open a request nor close one
PINNING_TAGS = (b"SET", b"RESET", b"DISCARD ALL", b"DO", b"CALL", b"LOAD")
# No command tag betrays these. TEMP is a common name for a column, so it counts only where it could be the keyword.
PINNING_WORDS = re.compile(
    rb"(?:create|replace|into|global|local|\*/|[\r\n])[ \t\f\v]*+temp(?:orary)?\b"
    rb"|pg_temp|pg_settings"
)


class Ledger:
    def __init__(self, login: Login, pins: Callable[[str], bool]) -> None:
        self.is_pinned = any("pg_temp" in value.lower() for value in login.settings.values())
        self.settings: list[bytes] = []
        """The SET and RESET statements that have run, in order."""
        self.statements: dict[bytes, Piece] = {}
        """The Parse of each prepared statement, by name."""
        self._pins = pins
        self._outline: Outline | None = None  # of the long text that is passing through
        self._in_transaction = False
        self._awaited = 0  # how many ReadyForQuery messages the primary owes
        self._is_mid_request = False
        # These are about what was sent since the primary last owed nothing.
        self._unconfirmed: dict[bytes, Piece] = {}
        self._setting: bytes | None = None
        self._has_failed = False

    @property
    def allows_replica(self) -> bool:
        """A request may leave the primary only between transactions, and may not overtake an earlier one."""
        return not (self.is_pinned or self._in_transaction or self._awaited or self._is_mid_request)

    def expect_setting(self, sql: bytes) -> None:
        """The next request is this lone SET or RESET."""
        self._setting = sql

    def note_request(self, piece: Piece) -> None:
        if piece.kind == REST:
            self._note_long_text(piece.data, piece.missing)
        if piece.kind in NEUTRAL_KINDS:
            return
        self._is_mid_request = piece.kind not in (QUERY, SYNC, FUNCTION_CALL)
        self._awaited += not self._is_mid_request
        if piece.kind in (QUERY, PARSE):
            self._note_text(piece)
        elif piece.kind == CLOSE and (target := piece.strings(1)[0]).startswith(b"S"):
            self._forget(target[1:])
        elif piece.kind == FUNCTION_CALL:  # it gives the function's number, and not a name that could be checked
            self.is_pinned = True

    def note_answer(self, piece: Piece) -> None:
        if piece.kind == COMPLETE:
            self._note_tag(piece.strings(1)[0])
        elif piece.kind == ERROR:
            self._has_failed = True
        elif piece.kind == READY:
            self._in_transaction = piece.data[HEADER_BYTES:] != b"I"
            self._awaited -= 1
            self._setting = None
            if not (self._awaited or self._is_mid_request):
                if not self._has_failed:  # otherwise, a Parse may have been refused or skipped
                    self.statements |= self._unconfirmed
                self._unconfirmed.clear()
                self._has_failed = False

    def _note_text(self, piece: Piece) -> None:
        self._forget(name_of(piece))
        if piece.is_long:
            self._outline = Outline()
            start = HEADER_BYTES + (len(name_of(piece)) + 1 if piece.kind == PARSE else 0)
            self._note_long_text(piece.data[start:], piece.missing)
            return
        self._pin_if_needed(text_of(piece))
        if piece.kind == PARSE:
            self._unconfirmed[name_of(piece)] = piece

    def _note_long_text(self, data: bytes, missing: int) -> None:
        if not self._outline or self.is_pinned:
            return
        self._outline.feed(data)
        if not missing:
            self._pin_if_needed(self._outline.text())
            self._outline = None

    def _pin_if_needed(self, text: bytes | None) -> None:
        if self.is_pinned or text is None or PINNING_WORDS.search(text.lower()):
            self.is_pinned = True
        else:
            self.is_pinned = self._pins(text.decode(errors="surrogateescape"))

    def _note_tag(self, tag: bytes) -> None:
        if tag in PINNING_TAGS or tag.startswith(b"DEALLOCATE"):  # a setting can change how a text is parsed
            self.statements.clear()
            self._unconfirmed.clear()
        if self._setting and len(self.settings) < MAX_SETTINGS:
            self.settings.append(self._setting)
        elif tag in PINNING_TAGS:
            self.is_pinned = True

    def _forget(self, name: bytes) -> None:
        self.statements.pop(name, None)
        self._unconfirmed.pop(name, None)
