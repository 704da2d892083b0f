"""MySQL's collations, such as `utf8mb4_general_ci`.

Most of them are an ICU locale under another name. Those that end in `_ci` ignore case, so they decide which strings are
equal as well as their order. Those that end in `_mariadb` follow MariaDB's own rules, and MySQL's port uses them.

This feature uses the kernel's `ADDED_COLLATIONS` and `OTHER_COLLATORS`.
"""

from collections.abc import Callable
from unicodedata import ucd_3_2_0  # MySQL's weights are about as old as this version of Unicode

from minidb.features.encodings import MYSQL_LATIN1, find_character_set
from minidb.kernel.types.collation import ADDED_COLLATIONS, OTHER_COLLATORS, PAD_SPACE, Collation

NEEDS = ("encodings",)
IN_WORKERS = True


# MariaDB's simple collations, which need no ICU. Each character has one weight, whatever stands beside it.
#
# ICU ignores what follows `-x-` in a locale. When PostgreSQL loads a dump, it reads each as the nearest order it has.


GENERAL = "und-u-ks-level1-x-general"
SWEDISH = "sv-u-ks-level1-x-latin"
BINARY = "und-x-binary"
LATIN1_BINARY = "und-x-latin-binary"

_EXCEPTIONS = {"ß": "S", "й": "Й", "Й": "Й"}
_SWEDISH_LETTERS = str.maketrans("ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÐÑÒÓÔÕÖÙÚÛÜÝ", "AAAA\\[\\CEEEEIIIIDNOOOO]UUUYY")
"""Å, Ä and Ö get the weights of the three characters that follow Z."""
_LAST_WEIGHED = "\uffff"


class _Weights(dict[int, str]):
    """A table for `str.translate`, which weighs each character when it is first seen."""

    def __init__(self, weight: Callable[[str], str]) -> None:
        self._weight = weight

    def __missing__(self, code: int) -> str:
        weight = self[code] = self._weight(chr(code))
        return weight


class WeightCollator:
    """It has the methods of ICU's collators that minidb calls, under ICU's names.

    >>> OTHER_COLLATORS[GENERAL].getSortKey("Straße é")
    b'STRASE E\\x00'
    """

    description = "MySQL's weights"

    def __init__(self, weight: Callable[[str], str]) -> None:
        self._weights = _Weights(weight)

    def getSortKey(self, text: str) -> bytes:  # noqa: N802
        return text.translate(self._weights).encode() + b"\0"

    def getTailoredSet(self, _: None) -> list[str]:  # noqa: N802
        """No string has a rule of its own."""
        return []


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


def _latin1_weight(character: str) -> str:
    """The weight is the character's byte. A character that latin1 lacks comes after all the others."""
    byte = character.encode(MYSQL_LATIN1.codec, "ignore")
    return chr(byte[0]) if byte else chr(0x100) + character


def _swedish_weight(character: str) -> str:
    has_capital = "a" <= character <= "z" or "à" <= character <= "þ"
    capital = character.upper() if has_capital else character
    return _latin1_weight(capital.translate(_SWEDISH_LETTERS))


OTHER_COLLATORS[GENERAL] = WeightCollator(_general_weight)
OTHER_COLLATORS[SWEDISH] = WeightCollator(_swedish_weight)
OTHER_COLLATORS[BINARY] = WeightCollator(str)
OTHER_COLLATORS[LATIN1_BINARY] = WeightCollator(_latin1_weight)


# MySQL's names for collations. Each name begins with the character set in which the text is stored.
#
# A dump refers to a collation by its name, so a name must never change its meaning. MySQL's own names stand for the
# nearest ICU locale. The names that end in `_mariadb` also ignore trailing spaces, and most have MariaDB's own weights.


# At level 1 only the letters count, at level 2 their accents too, and at level 3 their case.
_UNICODE_LOCALES = {
    **dict.fromkeys(["bin", "0900_bin"]),
    **dict.fromkeys(["general_ci", "unicode_ci", "unicode_520_ci", "0900_ai_ci", "uca1400_ai_ci"], "und-u-ks-level1"),
    **dict.fromkeys(["0900_as_ci", "uca1400_as_ci"], "und-u-ks-level2"),
    **dict.fromkeys(["0900_as_cs", "uca1400_as_cs"], "und"),
    "swedish_ci": "sv-u-ks-level1",
    "german2_ci": "de-u-co-phonebk-ks-level1",
}
_UNICODE_SETS = ("utf8mb4", "utf8mb3", "utf8")
_NEAREST_LOCALES = {
    **{f"{prefix}_{name}": tag for prefix in _UNICODE_SETS for name, tag in _UNICODE_LOCALES.items()},
    **{f"latin1_{name}": _UNICODE_LOCALES[name] for name in ("bin", "swedish_ci", "german2_ci")},
    "latin1_german1_ci": "und-u-ks-level1",
    "latin1_general_ci": "und-u-ks-level2",
    "latin1_general_cs": "und",
}

MARIADB = "_mariadb"
_PADDED_UNICODE_LOCALES = {name: tag for name, tag in _UNICODE_LOCALES.items() if "0900" not in name}
_PADDED_UNICODE_LOCALES |= {"bin": BINARY, "general_ci": GENERAL}
_MARIADB_LOCALES = {
    **{f"{prefix}_{name}{MARIADB}": tag for prefix in _UNICODE_SETS for name, tag in _PADDED_UNICODE_LOCALES.items()},
    f"latin1_bin{MARIADB}": LATIN1_BINARY,
    f"latin1_swedish_ci{MARIADB}": SWEDISH,
}
MYSQL_LOCALES = _NEAREST_LOCALES | _MARIADB_LOCALES

for _name, _locale in MYSQL_LOCALES.items():
    _encoding = find_character_set(_name.partition("_")[0])
    _is_deterministic = not _name.endswith(("_ci", MARIADB))
    ADDED_COLLATIONS[_name] = Collation(_name, _locale, _is_deterministic, encoding=_encoding)
PAD_SPACE.update(_MARIADB_LOCALES)
