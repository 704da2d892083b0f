"""to_number: read a number by one of `to_char`'s templates.

The template is followed one symbol at a time. As in PostgreSQL, a `9` uses up a character even if that is no digit.

>>> to_number("$12,454.8-", "L99G999D9S"), to_number("1x23", "999")
(Decimal('-12454.8'), Decimal('12'))
"""

import re
from decimal import Decimal

from minidb.features.numeric.to_char import split_template
from minidb.features.numeric.type import NUMERIC
from minidb.features.scalar_functions import scalar_function
from minidb.kernel.errors import SqlError, SqlState

_SYMBOL = re.compile(r'(?is)"[^"]*"|FM|MI|PR|.')


@scalar_function
def to_number(text: str, template: str) -> Decimal | None:
    if not template:
        return None
    reader = _Reader(text, split_template(template))
    for symbol in _SYMBOL.findall(template):
        reader.follow(symbol if symbol.startswith('"') else symbol.upper())
    number = NUMERIC.parse(reader.sign + reader.digits)
    if len(reader.digits.partition(".")[0].lstrip("0")) > len(re.findall("[90]", reader.parts["whole"])):
        raise SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, "numeric field overflow")
    return number


class _Reader:
    def __init__(self, text: str, parts: dict[str, str]) -> None:
        self.text, self.parts, self.position = text, parts, 0
        self.sign = self.digits = ""

    def take(self, pattern: str) -> str:
        """Move past the text that the pattern matches, and return it."""
        found = re.compile(pattern, re.DOTALL).match(self.text, self.position)
        self.position = found.end() if found else self.position
        return found[0] if found else ""

    def follow(self, symbol: str) -> None:
        match symbol:
            case "9" | "0" | "." | "D":
                self._read_place(may_have_sign=symbol.isdigit())
            case "," | "G" if not self.parts["fill"]:
                self.take(",")
            case "MI" if self.take("-"):
                self.sign = "-"
            case "L" | "MI":
                self.take("[^-+.,0-9]")
            case "," | "G" | "FM" | "S" | "PR":  # a sign is read together with the digit beside it
                pass
            case _:
                self.position += len(symbol.strip('"'))

    def _read_place(self, may_have_sign: bool) -> None:
        """Read a digit or the point, with the space or the sign beside it."""
        before, after, fraction = self.parts["before"], self.parts["after"], self.parts["fraction"]
        self.take(" ")
        if may_have_sign and not self.sign and not self.digits.strip("."):
            self.sign = self.take("[-+<]" if after == "PR" else "[-+]").replace("<", "-")
        character = self.take(".")
        has_point = "." in self.digits
        if character and character in "0123456789":
            if has_point and len(self.digits.partition(".")[2]) == len(fraction) - 1:
                return
        elif character != "." or has_point or not fraction:
            if "MI" in (before, after) and character in "-+" and self.digits.strip("."):
                self.sign = self.sign or character
            return
        self.digits += character
        if "S" in (before, after) and not self.sign and self.digits.strip("."):
            self.sign = self.take("[-+]")
