"""Finding a collation from a locale and a provider, as CREATE COLLATION and CREATE DATABASE name them."""

import re

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.collation import (
    C_NAMES,
    OTHER_COLLATORS,
    SYSTEM_NAME,
    Collation,
    collator,
    find_collation,
    is_known_locale,
    load_icu,
)


def from_locale(locale: str, provider: str) -> Collation:
    """ICU gives every order. `libc` only means that the locale is spelled as an operating system would.

    >>> from_locale("de@collation=phonebook", "icu").locale, from_locale("sv_SE.UTF-8", "libc").locale
    ('de-u-co-phonebk', 'sv-SE')
    """
    if provider not in ("icu", "libc"):
        raise SqlError(SqlState.INVALID_OBJECT_DEFINITION, f"unrecognized collation provider: {provider}")
    if provider == "libc" and (locale in C_NAMES or SYSTEM_NAME.fullmatch(locale)):
        return find_collation(locale)
    if provider == "icu" and locale in OTHER_COLLATORS:
        return Collation(f"{locale}-x-icu", locale)
    if provider == "icu" and re.fullmatch(r"(?a)[\w@=;.-]{0,150}", locale):
        icu = load_icu()
        try:
            tag = icu.Locale(locale).toLanguageTag().removesuffix("-x-icu")
        except icu.ICUError:
            tag = ""
        if is_known_locale(tag) and collator(tag):
            return Collation(f"{tag}-x-icu", tag)
    hint = "Locales look like 'sv_SE' or 'C', and with the provider icu like 'sv-SE' or 'und-u-ks-level2'."
    raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'invalid locale name: "{locale}"', hint=hint)


def system_locale(collation: Collation) -> str:
    """Return what PostgreSQL would have as LC_COLLATE and LC_CTYPE. Beside an ICU locale, that is C."""
    return "C.UTF-8" if collation.is_c_utf8 else "C"
