r"""MySQL's tokens. This is the engine's lexer, with other rules for quotes, comments, operators and parameters.

A string is read once, here, and from then on it is a value that nothing looks into. So whatever a driver has escaped
cannot turn back into SQL.

>>> from minidb.kernel.types.encodings import UTF8
>>> [token.value.value for token in tokenize(r'''`Key` = "it\'s" /*! 1--1 */ # the end''', UTF8)]
['key', '=', "it's", '1', '-', '-', '1']
"""

import re
from collections.abc import Iterator

from sly.lex import Token

from minidb.kernel.errors import Span, unsupported
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.parser import lexer, scripts
from minidb.kernel.parser.lexer import MAX_TOKENS, check_characters, pattern, too_long
from minidb.kernel.types.encodings import Encoding
from minidb.tools.mysql.charsets import character_set, is_text, literal, original, reads_alike

RELEASE = 10_11_00
"""MariaDB's, which minidb follows. `/*!NNNNN ... */` runs up to this, unless it is for MySQL 5.7 or later."""
KEYWORDS = frozenset({"AUTO_INCREMENT", "CHARSET", "DESCRIBE", "DUAL", "IGNORE", "KILL", "UNSIGNED", "USE", "ZEROFILL"})
KEYWORDS |= {"DIV", "FULLTEXT", "MOD", "REGEXP", "RLIKE", "SEPARATOR", "SPATIAL", "XOR"}
_PHRASES = {
    "WITH_ROLLUP": r"with\s++rollup\b",
    "ON_DUPLICATE_KEY_UPDATE": r"on\s++duplicate\s++key\s++update\b",
    "ON_UPDATE": r"on\s++update(?=\s++(?:current_timestamp|localtime|localtimestamp|now)\b)",
}
"""Each is one token, because its first word could also begin another clause, such as a foreign key's ON UPDATE."""
OTHER_TOKENS = frozenset({"BYTES", "FLOAT_NUMBER", "INTERVAL_OF", "PLACEHOLDER", "STORED_PROGRAM", *_PHRASES})
_RETYPED = {"SCHEMA": "DATABASE", "USER": "WORD", "INTERVAL": "INTERVAL_OF"}
_RETYPED |= dict.fromkeys(["FUNCTION", "PROCEDURE", "TRIGGER"], "STORED_PROGRAM")

_QUOTED = {quote: re.compile(rf"(?s)((?:[^{quote}\\]++|\\.|{quote}{quote})*+){quote}") for quote in "'\""}
_QUOTED["`"] = re.compile("((?:[^`]++|``)*+)`")
_ESCAPES = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", "%": "\\%", "_": "\\_"}
_OPERATORS = {"!=": "<>", "&&": "AND", "||": "OR"}


class Lexer(lexer.Lexer):
    tokens = ()
    ignore = scripts.WHITE_SPACE + "\v"
    ignore_comment = (
        r"(?:\#|--(?![^\x00-\x20\x7f]))[^\n]*+"  # without a space after them, two dashes subtract
        r"|DEFINER=(?:`[^`]*+`@`[^`]*+`|``(?= ))"  # a dump names an owner for each view, who is no role of ours
    )

    def __init__(self, encoding: Encoding, insert_shortcut: bool) -> None:
        super().__init__(insert_shortcut)
        self.encoding = encoding
        self.in_running_comment = False

    @pattern(r"0x[0-9a-fA-F]++|(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
    def number(self, token: Token) -> Token:
        self.refuse_junk(token, "numeric literal")
        if (digits := token.value.removeprefix("0x")) != token.value:
            return self.emit(token, "BYTES", bytes.fromhex("0" * (len(digits) % 2) + digits))
        return self.emit(token, "FLOAT_NUMBER" if "e" in digits.lower() else "NUMBER", digits)

    @pattern(r"\?|@@?[\w.$]++")
    def parameter(self, token: Token) -> Token:
        return self.emit(token, "PLACEHOLDER", token.value.lower())

    @pattern(r"""['"`]|/\*(?:M?![0-9]{5,6}|M?!)?""")
    def enclosed(self, token: Token) -> Token | None:
        if token.value[0] == "/":
            self.comment(token)
            return None
        text = self.quoted(token, token.value)
        if token.value != "`":
            return self.string(token, literal(text, self.encoding))
        if not text:
            raise self.fault(token, "zero-length delimited identifier")
        return self.emit(token, "QUOTED_WORD", folded(text))

    @pattern(r"""(?:[bBxXnN]'|(?i:_binary|_latin1|_utf8(?:mb[34])?)\s*+(?:[xX]?'|"))""")
    def quote_prefix(self, token: Token) -> Token:
        prefix, quote = token.value[:-1].lower(), token.value[-1]
        if prefix == "b":
            raise unsupported("bit strings", self.span(token))
        text, introducer = self.quoted(token, quote), prefix.removesuffix("x").strip()
        if prefix.endswith("x") and (len(text) % 2 or not re.fullmatch("[0-9a-fA-F]*+", text)):
            raise self.fault(token, "invalid hexadecimal literal")
        data = bytes.fromhex(text) if prefix.endswith("x") else original(text, self.encoding)
        if introducer in ("", "_binary"):
            return self.string(token, data)
        encoding = self.encoding if introducer == "n" else character_set(introducer[1:])
        return self.string(token, literal(encoding.read(data), encoding))

    @pattern(rf"(?ai:{'|'.join(_PHRASES.values())})|{scripts.WORD_START}{scripts.WORD_PART}*+")
    def word(self, token: Token) -> Token:
        if len(words := token.value.split()) > 1 and (phrase := "_".join(words).upper()) in _PHRASES:
            return self.emit(token, phrase, " ".join(words).lower())
        name = folded(token.value)
        token = super().word(token)
        is_keyword = name.isascii() and name.upper() in KEYWORDS
        token.type = name.upper() if is_keyword else _RETYPED.get(token.type, token.type)
        return token

    @pattern(r"<=>|<<|>>|<>|[<>!]=|&&|\|\||\*/|[-+*/<>=~!%^&|]")
    def operator(self, token: Token) -> Token | None:
        if token.value == "*/":
            if self.in_running_comment:
                self.in_running_comment = False
                return None
            self.index, token.value = self.index - 1, "*"
        text = _OPERATORS.get(token.value, token.value)
        return self.emit(token, text, text)

    def comment(self, token: Token) -> None:
        release = int(token.value.lstrip("/*M!") or 0)
        if "!" in token.value and release <= RELEASE and ("M" in token.value or not 5_07_00 <= release <= 9_99_99):
            self.in_running_comment = True
        elif (end := self.text.find("*/", self.index)) >= 0:
            self.index = end + 2
        else:
            raise self.fault(token, "unterminated /* comment")

    def quoted(self, token: Token, quote: str) -> str:
        """Read on to the closing quote, and give what the text between the two means."""
        if not (found := _QUOTED[quote].match(self.text, self.index)):
            raise self.fault(token, "unterminated quoted string")
        self.index = found.end()
        return found[1].replace("``", "`") if quote == "`" else re.sub(rf"(?s)\\.|{quote}{quote}", _meaning, found[1])

    def string(self, token: Token, value: str | bytes) -> Token:
        return self.emit(token, "BYTES" if isinstance(value, bytes) else "STRING", value)


def tokenize(sql: str, encoding: Encoding, insert_shortcut: bool = False) -> Iterator[Token]:
    """The engine's shortcut for rows of literals knows no backslashes or bytes, so it is for other text."""
    is_plain = insert_shortcut and reads_alike(sql, encoding) and is_text(sql)
    reader = Lexer(encoding, is_plain)
    for count, token in enumerate(reader.tokenize(sql)):
        if count == MAX_TOKENS:
            raise too_long(f"{MAX_TOKENS:,} tokens")
        yield token
    if reader.in_running_comment:
        raise lexer.syntax_error(lexer.Mistake("unterminated /* comment", ""), Span(len(sql), len(sql)))


def folded(name: str) -> str:
    """Backticks protect a name's characters, but not its case."""
    check_characters(name)
    return lexer.truncate(name.encode().lower())


def _meaning(escape: re.Match[str]) -> str:
    check_interrupts()
    return _ESCAPES.get(escape[0][1], escape[0][1])
