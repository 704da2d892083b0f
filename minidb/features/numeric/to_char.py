"""to_char for numbers, by a template such as `FM$9,999.00`.

A `9` is a digit, or a space where that would be a leading zero. A `0` is always a digit. `FM` drops the padding.
"""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Any

from minidb.features.numeric.type import NUMERIC, canonical, round_value
from minidb.features.scalar_functions import scalar_function, scalar_function_named
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.types.floats import DOUBLE, REAL, FloatType
from minidb.kernel.types.integers import BIGINT, INTEGER

_TEMPLATE = r"""(?xsa) (?P<fill>FM)? (?P<prefix> (?: [^\w.,"\\] | L | "[^"\\]*" )* ) (?P<before> S|MI )?
    (?P<whole> [90] [90,G]* ) (?P<fraction> [.D][90]+ )?
    (?(before) | (?P<after> S|MI|PR )? ) (?P<suffix> (?: [^\w.,"\\] | L | "[^"\\]*" )* )"""
LONGEST_TEMPLATE = 10_000


def check_template(template: str) -> None:
    """Templates are read in one step, and are cached where no limit on memory counts them."""
    if len(template) > LONGEST_TEMPLATE:
        raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, f"the template has more than {LONGEST_TEMPLATE:,} characters")


@lru_cache(maxsize=64)
def split_template(template: str) -> dict[str, str]:
    check_template(template)
    parts = re.fullmatch(_TEMPLATE, template, re.IGNORECASE)
    if not parts:
        hint = "It may have FM, text, a sign, digits with separators and a point, and text again, in that order."
        raise unsupported(f'the number template "{template}"', hint=hint)
    pieces = {name: text.upper().replace("G", ",") for name, text in parts.groupdict("").items()}
    for name in "prefix", "suffix":  # L is the currency's symbol, which in the C locale is a space
        pieces[name] = re.sub(r'"([^"]*)"|[Ll]', lambda found: " " if found[1] is None else found[1], parts[name])
    return pieces


@scalar_function
def to_char(number: Annotated[Any, (INTEGER, BIGINT, NUMERIC)], template: str) -> str:
    if not template:
        return ""
    return _fill_in(canonical(round_value(Decimal(number), len(split_template(template)["fraction"][1:]))), template)


def _fill_in(rounded: Decimal, template: str) -> str:
    if not rounded.is_finite():
        raise unsupported("to_char of NaN or infinity")
    parts, negative = split_template(template), rounded.is_signed()
    digits = _digits(f"{rounded.copy_abs():f}", parts["whole"], parts["fraction"][1:], bool(parts["fill"]))
    padding, space = len(digits) - len(digits.lstrip()), "" if parts["fill"] else " "
    match parts["before"], parts["after"]:
        case "MI", _:
            padding, left, right = 0, "-" if negative else space, ""
        case _, "MI":
            left, right = "", "-" if negative else space
        case _, "PR":
            left, right = "<>" if negative else (space, space)
        case before, after:
            sign = "-" if negative else "+" if before or after else space
            left, right = ("", sign) if after else (sign, "")
    return parts["prefix"] + digits[:padding] + left + digits[padding:] + right + parts["suffix"]


def _digits(number: str, whole: str, fraction: str, fill_mode: bool) -> str:
    """An unsigned number in the places before and after a template's point.

    >>> _digits("0.50", "9,990", "99", False), _digits("1234.50", "9,990", "99", True), _digits("12", "9", "", False)
    ('    0.50', '1,234.5', '#')
    """
    before, _, after = number.partition(".")
    places, fewest = whole.count("9") + whole.count("0"), len(re.sub("^[^0]*|[^90]", "", whole))
    if len(before) > places:
        before, after = "#" * places, "#" * len(fraction)
    if fill_mode:
        after = after.rstrip("0").ljust(len(fraction.rstrip("9")), "0")
    if before == "0" and fraction and "0" not in whole and after:
        before = ""
    digits, text = iter(before.rjust(fewest, "0").rjust(places)), ""
    for symbol in whole:
        text += next(digits) if symbol != "," else "," if text.strip() else " "
    return (text.lstrip() if fill_mode else text) + ("." + after if fraction else "")


def _register_float(sql_type: FloatType) -> None:
    @scalar_function_named("to_char")
    def float_to_char(number: Annotated[float, sql_type], template: str) -> str:
        """Decimal places are shown only as far as the type can vouch for its digits."""
        places = max(sql_type.digits - len(f"{abs(number):.0f}"), 0)
        if template and len((parts := split_template(template))["fraction"][1:]) > places:
            overflows = len(f"{abs(number):.0f}") > len(re.findall("[90]", parts["whole"]))
            if overflows or parts["fill"] or parts["after"] or parts["suffix"]:
                raise unsupported(f'more decimal places than a {sql_type} has, in the template "{template}"')
            template = template[: (places and places + 1) - len(parts["fraction"])]
        if not template:
            return ""
        return _fill_in(Decimal(f"{number:.{len(split_template(template)['fraction'][1:])}f}"), template)


_register_float(REAL)
_register_float(DOUBLE)
