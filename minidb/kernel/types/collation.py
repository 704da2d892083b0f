"""Collations: the order of text, which differs from one language to the next.

A collation turns each string into a *sort key*, a byte string whose plain order is the language's order. Building
keys is the general road, and it costs a call for each value. The C collation's order is the order of the stored
bytes, so there the keys are wasted work, and the planner leaves them out (idea 2).

A *deterministic* collation holds two strings equal only if their bytes are. The others may ignore case or accents,
and so have a say in `=` as well as in `<`.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from attrs import field, frozen

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.guard import gathered, paced
from minidb.kernel.types.base import bytes_array
from minidb.kernel.types.column import Array
from minidb.kernel.types.encodings import UTF8, Encoding, find_character_set
from minidb.kernel.types.general_collator import GENERAL_LOCALE, GeneralCollator
from minidb.kernel.types.text import without_padding

C_UTF8_NAMES = {"C.UTF-8", "C.utf8"}
_C_NAMES = {"C", "POSIX", "ucs_basic", *C_UTF8_NAMES}
_SYSTEM_NAME = re.compile(r"([a-z]{2,3})_([A-Z]{2})(?:\.(?i:UTF-?8|ISO-?8859-?15?))?")  # en_US, en_US.UTF-8
_ICU_NAME = re.compile(r"([a-z]{2,3}(?:-[A-Za-z0-9]+)*)-x-icu")  # sv-x-icu, de-u-co-phonebk-x-icu

# MySQL's names. At level 1 only the letters count, at level 2 their accents too, and at level 3 their case.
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


@frozen
class Collation:
    name: str
    locale: str | None = None
    """The language tag that ICU knows it by, or None for byte order."""
    is_deterministic: bool = True
    is_default: bool = False
    """Whether the text has it only from its database. It then gives way to any other that it meets."""
    oid: int | None = None
    """Only one from CREATE COLLATION has one."""
    encoding: Encoding | None = field(default=None, eq=False)
    """What the text is stored in, if that is known. As in MySQL, it follows the collation through expressions."""
    own_key: Callable[[str], bytes] | None = None
    """An extension's collation makes its keys without ICU."""
    is_c_utf8: bool = False
    """C.UTF-8 has the order of C, but Unicode's upper and lower case and character classes."""

    @property
    def is_c(self) -> bool:
        """Whether text is ordered by its bytes."""
        return self.locale is None

    @property
    def has_only_ascii_letters(self) -> bool:
        return self.is_c and not self.is_c_utf8

    @property
    def system_locale(self) -> str:
        """What PostgreSQL would have as LC_COLLATE and LC_CTYPE. Beside an ICU locale, that is C."""
        return "C.UTF-8" if self.is_c_utf8 else "C"

    @property
    def ignores_trailing_spaces(self) -> bool:
        """The standard calls this PAD SPACE. MySQL's `_ci` collations have it, apart from the `0900` ones."""
        return self.name in MYSQL_LOCALES and not self.is_deterministic and "_0900_" not in self.name

    @property
    def equality(self) -> str | None:
        """Collations that agree on this agree on which strings are equal."""
        return None if self.is_deterministic else f"{self.locale}, pad space: {self.ignores_trailing_spaces}"

    def sort_keys(self, texts: Array) -> Array:
        """A key for each UTF-8 string.

        >>> find_collation("de_DE").sort_keys(bytes_array(["Zebra".encode(), "Äpfel".encode()])).argsort()
        array([1, 0])
        """
        key_of = self.key_function()
        texts = without_padding(texts) if self.ignores_trailing_spaces else texts
        return bytes_array(gathered(key_of(text.decode()) for text in paced(texts)))

    def key_function(self) -> Callable[[str], bytes]:
        if self.own_key or self.locale is None:
            return self.own_key or str.encode
        icu_key = collator(self.locale).getSortKey  # it ends in a zero byte, and has no other
        if self.is_deterministic:  # strings that the language holds equal are ordered by their bytes
            return lambda text: icu_key(text) + text.encode() if text else icu_key(text)[:-1]
        return lambda text: icu_key(text)[:-1]


C = Collation("C")
DEFAULT = Collation("default", is_default=True)
"""What a literal has. The planner puts the current database's collation in its place."""
STANDARD = Collation("C", is_default=True, encoding=UTF8)
"""That of a database which asks for nothing else."""
ADDED_COLLATIONS: dict[str, Collation] = {}
"""Those of extensions."""


def find_collation(name: str) -> Collation:
    """One of those that every database has."""
    if name == DEFAULT.name:
        return DEFAULT
    if name in ADDED_COLLATIONS:
        return ADDED_COLLATIONS[name]
    if name in _C_NAMES:
        return Collation(name, is_c_utf8=name in C_UTF8_NAMES)
    if name in MYSQL_LOCALES:
        encoding = find_character_set(name.partition("_")[0])
        return Collation(name, MYSQL_LOCALES[name], is_deterministic=not name.endswith("_ci"), encoding=encoding)
    if system := _SYSTEM_NAME.fullmatch(name):
        locale = "-".join(system.groups())
    else:
        locale = tagged[1] if (tagged := _ICU_NAME.fullmatch(name)) else ""
    if not (locale and _is_known(locale)):
        hint = 'Names look like "C", "sv_SE" or "de-DE-x-icu", and need their double quotes.'
        raise SqlError(SqlState.UNDEFINED_OBJECT, f'collation "{name}" does not exist', hint=hint)
    collator(locale)  # for its error, if an option is wrong
    return Collation(name, locale)


def from_locale(locale: str, provider: str) -> Collation:
    """ICU gives every order. `libc` only means that the locale is spelled as an operating system would.

    >>> from_locale("de@collation=phonebook", "icu").locale, from_locale("sv_SE.UTF-8", "libc").locale
    ('de-u-co-phonebk', 'sv-SE')
    """
    if provider not in ("icu", "libc"):
        raise SqlError(SqlState.INVALID_OBJECT_DEFINITION, f"unrecognized collation provider: {provider}")
    if provider == "libc" and (locale in _C_NAMES or _SYSTEM_NAME.fullmatch(locale)):
        return find_collation(locale)
    if provider == "icu" and locale == GENERAL_LOCALE:
        return Collation(f"{locale}-x-icu", locale)
    if provider == "icu" and re.fullmatch(r"(?a)[\w@=;.-]{0,150}", locale):
        icu = load_icu()
        try:
            tag = icu.Locale(locale).toLanguageTag().removesuffix("-x-icu")
        except icu.ICUError:
            tag = ""
        if _is_known(tag) and collator(tag):
            return Collation(f"{tag}-x-icu", tag)
    hint = "Locales look like 'sv_SE' or 'C', and with the provider icu like 'sv-SE' or 'und-u-ks-level2'."
    raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'invalid locale name: "{locale}"', hint=hint)


def load_icu() -> Any:
    """Import ICU when it is first needed. Its data is large, and some platforms have no wheel of it."""
    try:
        import icu
    except ImportError:
        message = "language collations need ICU, which is not installed"
        hint = 'Run "pip install pyicu-wheels". If that has no wheel, install the ICU library and "pip install PyICU".'
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, hint=hint) from None
    return icu


@cache
def collator(locale: str) -> Any:
    if locale == GENERAL_LOCALE:
        return GeneralCollator()
    icu = load_icu()
    try:
        return icu.Collator.createInstance(icu.Locale.forLanguageTag(locale))
    except icu.ICUError:
        raise SqlError(SqlState.UNDEFINED_OBJECT, f'ICU has no collation for the locale "{locale}"') from None


def _is_known(locale: str) -> bool:
    """ICU answers any name with its root order, which would hide a misspelt locale."""
    return locale == GENERAL_LOCALE or locale.partition("-u-")[0] in _known_locales()


@cache
def _known_locales() -> set[str]:
    names = {name.replace("_", "-") for name in load_icu().Locale.getAvailableLocales()}
    return {"und", *names, *(re.sub("-[A-Z][a-z]{3}-", "-", name) for name in names)}  # zh-Hans-CN is also zh-CN
