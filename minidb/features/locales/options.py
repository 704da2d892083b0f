"""What the options of CREATE DATABASE and CREATE COLLATION ask for: a collation, and an encoding."""

import re
from collections.abc import Iterable, Mapping

from attrs import evolve

from minidb.features.encodings import find_character_set, find_encoding, is_ascii_compatible
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collation import (
    C_NAMES,
    DEFAULT,
    OTHER_COLLATORS,
    SYSTEM_NAME,
    C,
    Collation,
    collator,
    find_collation,
    is_known_locale,
    load_icu,
)
from minidb.kernel.types.encodings import UTF8, Encoding

_LOCALE_OPTIONS = {"locale", "lc_collate", "lc_ctype", "icu_locale", "locale_provider"}
DATABASE_OPTIONS = {"encoding", "character_set", "collate", *_LOCALE_OPTIONS}
_COLLATION_OPTIONS = ("locale", "lc_collate", "lc_ctype", "provider", "deterministic", "version")


def database_collation(options: Iterable[ast.Option]) -> Collation:
    """The default that the options of CREATE DATABASE ask for, with its encoding."""
    given = _by_name(option for option in options if option.name in DATABASE_OPTIONS)
    provider = given.get("locale_provider", "libc").lower()
    if {"encoding", "character_set"} <= given.keys() or ("collate" in given and given.keys() & _LOCALE_OPTIONS):
        raise _redundant()
    if "icu_locale" in given and provider != "icu":
        raise SqlError(
            SqlState.INVALID_OBJECT_DEFINITION, "ICU locale cannot be specified unless locale provider is ICU"
        )
    if "collate" in given:
        collation = C if (found := find_collation(given["collate"])) == DEFAULT else found
    elif provider != "icu":
        collation = _system_collation(given, provider)
    elif (locale := given.get("icu_locale", given.get("locale"))) is not None:
        collation = from_locale(locale, provider)
    else:
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, "ICU locale must be specified")
    named = [stored_encoding(kind, given[kind]) for kind in ("encoding", "character_set") if kind in given]
    return evolve(collation, is_default=True, encoding=named[0] if named else collation.encoding or UTF8)


def defined_collation(options: tuple[ast.Option, ...]) -> Collation:
    for option in options:
        if option.name not in _COLLATION_OPTIONS:
            raise SqlError(SqlState.SYNTAX_ERROR, f'collation attribute "{option.name}" not recognized', option.span)
    given = _by_name(options)
    provider, is_deterministic = given.get("provider", "libc").lower(), BOOLEAN.parse(given.get("deterministic", "on"))
    if "locale" in given and given.keys() & {"lc_collate", "lc_ctype"}:
        raise _redundant()
    if "locale" not in given and (provider == "icu" or not {"lc_collate", "lc_ctype"} <= given.keys()):
        raise SqlError(SqlState.INVALID_OBJECT_DEFINITION, 'parameter "locale" must be specified')
    collation = from_locale(given["locale"], provider) if provider == "icu" else _system_collation(given, provider)
    if not is_deterministic and provider != "icu":
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, "nondeterministic collations not supported with this provider")
    return evolve(collation, is_deterministic=is_deterministic)


def _system_collation(given: Mapping[str, str], provider: str) -> Collation:
    """LC_COLLATE is for order and LC_CTYPE for upper and lower case, but here one collation does both."""
    locale = given.get("locale", given.get("lc_collate", "C"))
    order, case = (from_locale(given.get(name, locale), provider) for name in ("lc_collate", "lc_ctype"))
    if order.locale != case.locale:
        raise unsupported("an LC_CTYPE that differs from LC_COLLATE")
    return case if case.is_c_utf8 != order.is_c_utf8 else order  # C and C.UTF-8 have the same order


def stored_encoding(kind: str, name: str) -> Encoding:
    """ENCODING takes PostgreSQL's names and CHARACTER SET takes MySQL's, which matters for latin1."""
    encoding = find_encoding(name) if kind == "encoding" else find_character_set(name)
    if encoding is None:
        hint = "Try CHARACTER SET utf8mb4 or latin1, or ENCODING 'UTF8' or 'LATIN1'."
        raise SqlError(SqlState.UNDEFINED_OBJECT, f"{name} is not a valid encoding name", hint=hint)
    if not is_ascii_compatible(encoding) or encoding.name == "SQL_ASCII":
        raise unsupported(f"storing text in {name}")
    return encoding


def _by_name(options: Iterable[ast.Option]) -> dict[str, str]:
    """DEFAULT is the same as not being there."""
    listed = [(option.name, str(option.value)) for option in options if option.value is not None]
    if len(dict(listed)) < len(listed):
        raise _redundant()
    return dict(listed)


def _redundant() -> SqlError:
    return SqlError(SqlState.SYNTAX_ERROR, "conflicting or redundant options")


# Finding a collation from a locale and a provider, as CREATE COLLATION and CREATE DATABASE name them.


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
