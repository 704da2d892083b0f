"""Collations: the order of text, which differs from one language to the next.

A collation turns each string into a *sort key*, which is a byte string whose plain order is the language's order. The
ICU library knows the rules of each language, and its *collator* makes the keys. That is the slow path, because it costs
a call for each value. The order of the C collation is the order of the stored bytes. There the keys would be wasted
work, so the planner leaves them out (idea 2).

A *deterministic* collation holds two strings equal only if their bytes are equal. The others may ignore case or
accents, and so they decide `=` as well as `<`.

>>> sorted(["zon", "år", "apa"], key=find_collation("sv_SE").key_function())
['apa', 'zon', 'år']
>>> sorted(["zon", "år", "apa"], key=find_collation("en_US").key_function())
['apa', 'år', 'zon']
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from attrs import field, frozen

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.interrupts import interruptible
from minidb.kernel.memory_tracker import interruptible_list
from minidb.kernel.records import Record
from minidb.kernel.types.base import Array, bytes_array
from minidb.kernel.types.encodings import UTF8, Encoding
from minidb.kernel.types.text import without_padding

C_UTF8_NAMES = {"C.UTF-8", "C.utf8"}
C_NAMES = {"C", "POSIX", "ucs_basic", *C_UTF8_NAMES}
SYSTEM_NAME = re.compile(r"([a-z]{2,3})_([A-Z]{2})(?:\.(?i:UTF-?8|ISO-?8859-?15?))?")  # en_US, en_US.UTF-8
_ICU_NAME = re.compile(r"([a-z]{2,3}(?:-[A-Za-z0-9]+)*)-x-icu")  # sv-x-icu, de-u-co-phonebk-x-icu


@frozen
class Collation(Record):
    name: str
    locale: str | None = None
    """The language tag that ICU knows it by, or None for byte order."""
    is_deterministic: bool = True
    is_default: bool = False
    """Whether the text has this collation only because its database does. Any other collation then wins over it."""
    oid: int | None = None
    """The oid of a collation that CREATE COLLATION made."""
    encoding: Encoding | None = field(default=None, eq=False)
    """The encoding in which the text is stored, if that is known. It follows the collation through expressions."""
    own_key: Callable[[str], bytes] | None = None
    """An extension's collation makes its keys without ICU."""
    is_c_utf8: bool = False
    """C.UTF-8 has the order of C, but Unicode's upper and lower case and character classes."""

    @property
    def is_c(self) -> bool:
        """Whether text is ordered by its bytes."""
        return self.locale is None

    @property
    def ignores_trailing_spaces(self) -> bool:
        return self.name in PAD_SPACE

    @property
    def equality(self) -> str | None:
        """Two collations with the same value here agree on which strings are equal."""
        return None if self.is_deterministic else f"{self.locale}, pad space: {self.ignores_trailing_spaces}"

    def sort_keys(self, texts: Array) -> Array:
        """Return a sort key for each UTF-8 string. This is the slow path.

        >>> find_collation("de_DE").sort_keys(bytes_array(["Zebra".encode(), "Äpfel".encode()])).argsort()
        array([1, 0])
        """
        key_of = self.key_function()
        texts = without_padding(texts) if self.ignores_trailing_spaces else texts
        return bytes_array(interruptible_list(key_of(text.decode()) for text in interruptible(texts)))

    def key_function(self) -> Callable[[str], bytes]:
        """Return the function that gives the sort key of one string."""
        if self.own_key:
            return self.own_key
        if self.locale is None:
            return str.encode
        icu_key = collator(self.locale).getSortKey  # such a key ends in a zero byte, and has no other
        if self.is_deterministic:  # strings that the language holds equal are ordered by their bytes
            return lambda text: icu_key(text) + text.encode() if text else icu_key(text)[:-1]
        return lambda text: icu_key(text)[:-1]


C = Collation("C")
DEFAULT = Collation("default", is_default=True)
"""The collation of a literal. The planner puts the current database's collation in its place."""
STANDARD = Collation("C", is_default=True, encoding=UTF8)
"""The collation of a database that asks for no other."""
ADDED_COLLATIONS: dict[str, Collation] = {}
"""Extension point: collations that every database has, besides those that ICU names."""
PAD_SPACE: set[str] = set()
"""The names of those among them that ignore trailing spaces. This is the standard's term."""
OTHER_COLLATORS: dict[str, Any] = {}
"""Extension point: for a locale, an object to use in place of ICU's collator. It has a `description` for EXPLAIN."""


def find_collation(name: str) -> Collation:
    """Find one of the collations that every database has."""
    if name == DEFAULT.name:
        return DEFAULT
    if name in ADDED_COLLATIONS:
        return ADDED_COLLATIONS[name]
    if name in C_NAMES:
        return Collation(name, is_c_utf8=name in C_UTF8_NAMES)
    match = SYSTEM_NAME.fullmatch(name) or _ICU_NAME.fullmatch(name)
    locale = "-".join(match.groups()) if match else None
    if locale is None or not is_known_locale(locale):
        hint = 'Names look like "C", "sv_SE" or "de-DE-x-icu", and need their double quotes.'
        raise SqlError(SqlState.UNDEFINED_OBJECT, f'collation "{name}" does not exist', hint=hint)
    collator(locale)  # this raises an error if one of the locale's options is wrong
    return Collation(name, locale)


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
    if locale in OTHER_COLLATORS:
        return OTHER_COLLATORS[locale]
    icu = load_icu()
    try:
        return icu.Collator.createInstance(icu.Locale.forLanguageTag(locale))
    except icu.ICUError:
        raise SqlError(SqlState.UNDEFINED_OBJECT, f'ICU has no collation for the locale "{locale}"') from None


def is_known_locale(locale: str) -> bool:
    """ICU answers any name with its root order, which would hide a misspelt locale."""
    return locale in OTHER_COLLATORS or locale.partition("-u-")[0] in _known_locales()


@cache
def _known_locales() -> set[str]:
    names = {name.replace("_", "-") for name in load_icu().Locale.getAvailableLocales()}
    return {"und", *names, *(re.sub("-[A-Z][a-z]{3}-", "-", name) for name in names)}  # zh-Hans-CN is also zh-CN
