"""MySQL's default collation, `utf8mb4_general_ci`, which is simple enough to need no ICU.

Each character has one weight, whatever stands beside it. A letter weighs what its capital without accents does.
"""

from functools import cache
from unicodedata import ucd_3_2_0  # MySQL's weights are about as old as this version of Unicode

from minidb.kernel.types.collation import OTHER_COLLATORS

GENERAL_LOCALE = "und-u-ks-level1-x-general"
"""ICU ignores what follows `-x-`. So when PostgreSQL loads a dump, it reads this tag as the nearest order it has."""

_EXCEPTIONS = {"ß": "S", "й": "Й", "Й": "Й"}
_LAST_WEIGHED = "\uffff"


class GeneralCollator:
    """It has the methods of ICU's collators that minidb calls, under ICU's names.

    >>> GeneralCollator().getSortKey("Straße é")
    b'STRASE E\\x00'
    """

    description = "MySQL's weights"

    def getSortKey(self, text: str) -> bytes:  # noqa: N802
        weights = text.upper() if text.isascii() else "".join(map(_weight, text))
        return weights.encode() + b"\0"

    def compare(self, left: str, right: str) -> int:
        left_key, right_key = self.getSortKey(left), self.getSortKey(right)
        return (left_key > right_key) - (left_key < right_key)

    def getTailoredSet(self, _: None) -> list[str]:  # noqa: N802
        """No string has a rule of its own."""
        return []


@cache
def _weight(character: str) -> str:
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


OTHER_COLLATORS[GENERAL_LOCALE] = GeneralCollator()
