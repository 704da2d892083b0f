"""Collations: the order of text, which differs from one language to the next.

A collation turns each string into a *sort key*, a byte string whose plain order is the language's order. Building
keys is the general road, and it costs a call for each value. The C collation's order is the order of the stored
bytes, so there the keys are wasted work, and the planner leaves them out (idea 2).
"""

import re
from collections.abc import Callable
from functools import cache

from attrs import frozen

from minidb.errors import SqlError, SqlState
from minidb.types.base import bytes_array
from minidb.types.column import Array

_C_NAMES = {"C", "POSIX", "ucs_basic", "C.UTF-8", "C.utf8"}
_SYSTEM_NAME = re.compile(r"([a-z]{2,3})_([A-Z]{2})(?:\.(?:UTF-8|utf8))?")  # en_US, en_US.UTF-8
_ICU_NAME = re.compile(r"([a-z]{2,3}(?:-[A-Za-z0-9]+)*)-x-icu")  # sv-x-icu, de-u-co-phonebk-x-icu


@frozen
class Collation:
    name: str
    locale: str | None = None
    """The language tag that ICU knows it by, or None for byte order."""

    @property
    def is_c(self) -> bool:
        return self.locale is None

    def sort_keys(self, texts: Array) -> Array:
        """A key for each UTF-8 string.

        >>> find_collation("de_DE").sort_keys(bytes_array(["Zebra".encode(), "Äpfel".encode()])).argsort()
        array([1, 0])
        """
        key_of = _key_function(self.locale)
        return bytes_array([key_of(text.decode()) for text in texts.tolist()])


C = Collation("C")
DEFAULT = Collation("default")
"""The database's own collation. It orders as C does, and gives way to any other that it meets in an expression."""


def find_collation(name: str) -> Collation:
    if name == DEFAULT.name or name in _C_NAMES:
        return Collation(name)
    if system := _SYSTEM_NAME.fullmatch(name):
        locale = "-".join(system.groups())
    else:
        locale = tagged[1] if (tagged := _ICU_NAME.fullmatch(name)) else ""
    # ICU answers any name with its root order, which would hide a misspelt locale.
    if locale.partition("-u-")[0] not in _known_locales():
        message = f'collation "{name}" for encoding "UTF8" does not exist'
        hint = 'Names look like "C", "sv_SE" or "de-DE-x-icu", and need their double quotes.'
        raise SqlError(SqlState.UNDEFINED_OBJECT, message, hint=hint)
    return Collation(name, locale)


@cache
def _known_locales() -> set[str]:
    import icu  # ICU's data is large, and a database in the C collation never loads it

    return {"und"} | {name.replace("_", "-") for name in icu.Locale.getAvailableLocales()}


@cache
def _key_function(locale: str | None) -> Callable[[str], bytes]:
    if locale is None:
        return str.encode
    import icu

    try:
        icu_key = icu.Collator.createInstance(icu.Locale.forLanguageTag(locale)).getSortKey
    except icu.ICUError:
        raise SqlError(SqlState.UNDEFINED_OBJECT, f'ICU has no collation for the locale "{locale}"') from None
    # Strings that the language holds equal are ordered by their bytes, so only identical strings have equal keys.
    # ICU ends its key with a zero byte, which keeps the two parts from running together.
    return lambda text: icu_key(text) + (text.encode() or b"\1")
