"""MySQL's names for collations. Each name begins with the character set in which the text is stored."""

from minidb.features.encodings.character_sets import find_character_set
from minidb.features.mysql_collations.general_collator import GENERAL_LOCALE
from minidb.kernel.types.collation import ADDED_COLLATIONS, PAD_SPACE, Collation

# At level 1 only the letters count, at level 2 their accents too, and at level 3 their case.
_UNICODE_LOCALES = {
    **dict.fromkeys(["bin", "0900_bin"]),
    "general_ci": GENERAL_LOCALE,
    **dict.fromkeys(["unicode_ci", "unicode_520_ci", "0900_ai_ci", "uca1400_ai_ci"], "und-u-ks-level1"),
    **dict.fromkeys(["0900_as_ci", "uca1400_as_ci"], "und-u-ks-level2"),
    **dict.fromkeys(["0900_as_cs", "uca1400_as_cs"], "und"),
    "swedish_ci": "sv-u-ks-level1",
    "german2_ci": "de-u-co-phonebk-ks-level1",
}
MYSQL_LOCALES = {
    **{f"{prefix}_{name}": tag for prefix in ("utf8mb4", "utf8mb3", "utf8") for name, tag in _UNICODE_LOCALES.items()},
    **{f"latin1_{name}": _UNICODE_LOCALES[name] for name in ("bin", "swedish_ci", "german2_ci")},
    "latin1_german1_ci": "und-u-ks-level1",
    "latin1_general_ci": "und-u-ks-level2",
    "latin1_general_cs": "und",
}


for _name, _locale in MYSQL_LOCALES.items():
    _encoding = find_character_set(_name.partition("_")[0])
    ADDED_COLLATIONS[_name] = Collation(_name, _locale, is_deterministic=not _name.endswith("_ci"), encoding=_encoding)


PAD_SPACE.update(name for name in MYSQL_LOCALES if name.endswith("_ci") and "_0900_" not in name)
