"""MySQL's names for collations. Each name begins with the character set in which the text is stored.

A dump refers to a collation by its name, so a name must never change its meaning. MySQL's own names stand for the
nearest ICU locale. The names that end in `_mariadb` also ignore trailing spaces, and most have MariaDB's own weights.
"""

from minidb.features.encodings.character_sets import find_character_set
from minidb.features.mysql_collations.collators import BINARY, GENERAL, LATIN1_BINARY, SWEDISH
from minidb.kernel.types.collation import ADDED_COLLATIONS, PAD_SPACE, Collation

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
