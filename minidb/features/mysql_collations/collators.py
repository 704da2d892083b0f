"""MariaDB's simple collations, which need no ICU. Each character has one weight, whatever stands beside it.

ICU ignores what follows `-x-` in a locale. So when PostgreSQL loads a dump, it reads each as the nearest order it has.
"""

from collections.abc import Callable
from functools import cache
from unicodedata import ucd_3_2_0  # MySQL's weights are about as old as this version of Unicode

from minidb.features.encodings.character_sets import MYSQL_LATIN1
from minidb.kernel.types.collation import OTHER_COLLATORS

GENERAL = "und-u-ks-level1-x-general"
SWEDISH = "sv-u-ks-level1-x-latin"
BINARY = "und-x-binary"
LATIN1_BINARY = "und-x-latin-binary"

_EXCEPTIONS = {"ß": "S", "й": "Й", "Й": "Й"}
_SWEDISH_LETTERS = str.maketrans("ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÐÑÒÓÔÕÖÙÚÛÜÝ", "AAAA\\[\\CEEEEIIIIDNOOOO]UUUYY")
"""Å, Ä and Ö get the weights of the three characters that follow Z."""
_LAST_WEIGHED = "\uffff"


class WeightCollator:
    """It has the methods of ICU's collators that minidb calls, under ICU's names.

    >>> OTHER_COLLATORS[GENERAL].getSortKey("Straße é")
    b'STRASE E\\x00'
    """

    description = "MySQL's weights"

    def __init__(self, weight: Callable[[str], str]) -> None:
        self._weight = weight
        self._ascii_weights = {code: weight(chr(code)) for code in range(128)}

    def getSortKey(self, text: str) -> bytes:  # noqa: N802
        weights = text.translate(self._ascii_weights) if text.isascii() else "".join(map(self._weight, text))
        return weights.encode() + b"\0"

    def compare(self, left: str, right: str) -> int:
        left_key, right_key = self.getSortKey(left), self.getSortKey(right)
        return (left_key > right_key) - (left_key < right_key)

    def getTailoredSet(self, _: None) -> list[str]:  # noqa: N802
        """No string has a rule of its own."""
        return []


@cache
def _general_weight(character: str) -> str:
    """A letter weighs what its capital without accents does."""
    if character in _EXCEPTIONS:
        return _EXCEPTIONS[character]
    if character > _LAST_WEIGHED:  # so in MySQL all emoji are equal
        return "\N{REPLACEMENT CHARACTER}"
    if ucd_3_2_0.category(character) in ("Lu", "Ll", "Lt"):
        letter_and_accents = ucd_3_2_0.normalize("NFD", character)
        if len(letter_and_accents) > 1:
            character = letter_and_accents[0]
    capital = character.upper()
    is_known = len(capital) == 1 and "Cn" not in map(ucd_3_2_0.category, character + capital)  # Cn is "unassigned"
    return capital if is_known else character


@cache
def _latin1_weight(character: str) -> str:
    """The weight is the character's byte. A character that latin1 lacks comes after all the others."""
    byte = character.encode(MYSQL_LATIN1.codec, "ignore")
    return chr(byte[0]) if byte else chr(0x100) + character


@cache
def _swedish_weight(character: str) -> str:
    has_capital = "a" <= character <= "z" or "à" <= character <= "þ"
    capital = character.upper() if has_capital else character
    return _latin1_weight(capital.translate(_SWEDISH_LETTERS))


OTHER_COLLATORS[GENERAL] = WeightCollator(_general_weight)
OTHER_COLLATORS[SWEDISH] = WeightCollator(_swedish_weight)
OTHER_COLLATORS[BINARY] = WeightCollator(str)
OTHER_COLLATORS[LATIN1_BINARY] = WeightCollator(_latin1_weight)
