"""The table's order and equality are ICU's, wherever it is used."""

from functools import cache
from itertools import pairwise, product

import icu
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minidb.features.mysql_collations  # noqa: F401 - it registers
from minidb.kernel.types.ascii_weights import PRINTABLE, ascii_weights
from minidb.kernel.types.base import bytes_array
from minidb.kernel.types.collated import CollatedText
from minidb.kernel.types.collation import ADDED_COLLATIONS, Collation
from minidb.kernel.types.keys import prefix_sort
from minidb.kernel.types.text import TEXT

LOCALES = ["und", *(name.replace("_", "-") for name in icu.Locale.getAvailableLocales())]
STRENGTHS = ["level1", "level2", "level3", "level4", "identic"]
OPTIONS = ["", "-kf-upper", "-kc-true", "-kb-true", "-ka-shifted", "-kn-true", "-co-phonebk", "-co-trad", "-co-search"]
OPTIONS += ["-kr-digit-punct", "-kr-latn-digit"]
PIECES = [*"aAbBcChHiIyYvVwWzZ019 -_'", "ch", "aa", "dzs", "ll", "ng"]
STRANGERS = [
    "é",
    "É",
    "e\u0301",
    "ß",
    "ss",
    "ä",
    "å",
    "\u0131",
    "\t",
    "\x01",
    "\x7f",
    "日",
    "😀",
    "\uffff",
    "\uff41",
    "a" * 300,
]


def words(pieces):
    return st.lists(pieces, max_size=4).map("".join)


PLAIN = st.lists(words(st.sampled_from(PIECES) | st.sampled_from(PRINTABLE)), min_size=1, max_size=30)
OTHERS = st.lists(words(st.sampled_from(PIECES + STRANGERS)), max_size=8)


@cache
def collator(tag):
    return icu.Collator.createInstance(icu.Locale.forLanguageTag(tag))


@cache
def one_locale_for_each_set_of_rules():
    return list({str(collator(tag).getRules()): tag for tag in reversed(LOCALES)}.values())


def check(tag, is_deterministic, texts):
    """Neighbours in the table's order compare as ICU's keys do, which are what an index holds."""
    if weights := ascii_weights(Collation(tag, tag, is_deterministic)):
        keys = weights.comparable(column := bytes_array([text.encode() for text in texts])).tolist()
        order = prefix_sort(weights.key_parts(column), len(texts))
        assert order.tolist() == sorted(range(len(keys)), key=keys.__getitem__)
        for (low, first), (high, second) in pairwise(sorted(zip(keys, texts, strict=True))):
            one, other = ((collator(tag).getSortKey(text), text * is_deterministic) for text in (first, second))
            assert one == other if low == high else one < other, (tag, first, second)
    return weights is not None


@given(st.sampled_from(LOCALES), st.sampled_from(STRENGTHS), st.sampled_from(OPTIONS), st.booleans(), PLAIN, OTHERS)
def test_any_locale_with_any_options(locale, strength, option, is_deterministic, plain, others):
    padding = ["m"] * 200  # so that the others are few, and are merged in
    check(f"{locale}-u-ks-{strength}{option}", is_deterministic, plain + others + padding)


@settings(max_examples=settings().max_examples // 10)
@given(PLAIN, OTHERS)
def test_every_locale(plain, others):
    """Locales that share their rules share their order. Each takes its turn at one of the strengths."""
    used = [
        check(f"{tag}-u-ks-{STRENGTHS[number % 3]}", number % 2 == 0, plain + others + PIECES * 6)
        for number, tag in enumerate(one_locale_for_each_set_of_rules())
    ]
    assert sum(used) > len(used) / 2


NONDETERMINISTIC = {(each.locale, each.ignores_trailing_spaces): each for each in ADDED_COLLATIONS.values()}
ACCENTS = st.sampled_from(
    [*"aAeEoOuUyY éÉèåÅäÄöÖüÜÿñçøßæ\u0301\u030a\u00ad\u212a\u037e\u2260\t", "ae", "ss", "é" * 130]
)


@pytest.mark.parametrize(
    "collation", [each for each in NONDETERMINISTIC.values() if not each.is_deterministic], ids=lambda each: each.name
)
@settings(max_examples=settings().max_examples // 4)
@given(st.lists(words(ACCENTS | st.characters(min_codepoint=1, max_codepoint=0x24F)), max_size=12))
def test_stripping_accents_keeps_the_order_and_the_equality_of_the_keys(collation, texts):
    plain = ["".join(letters) for letters in product(["", *"aeouyz "], repeat=3)]
    column = TEXT.column(texts + plain)
    stored = column.values.tolist()
    (keys,) = CollatedText.of(TEXT, collation).comparable(column)
    ranks, expected = (np.unique(each, return_inverse=True)[1] for each in (keys, collation.sort_keys(column.values)))
    assert ranks.tolist() == expected.tolist()
    assert column.values.tolist() == stored


def test_accents_that_the_collation_ignores_need_no_search(monkeypatch):
    weights = ascii_weights(Collation("no accents", "und-u-ks-level1", is_deterministic=False))
    monkeypatch.delattr(type(weights), "_merge")
    keys = weights.comparable(bytes_array([text.encode() for text in ["Café", "cafe", *["tea"] * 100]]))
    assert keys[0] == keys[1] < keys[2]


@pytest.mark.parametrize("tag", ["en-US", "lt", "fr-CA", "sv-u-ks-level1", "und-u-ks-level2", "en-u-kf-upper"])
def test_it_is_used_and_right_for_three_letters(tag):
    assert check(tag, "ks" not in tag, ["".join(letters) for letters in product(["", *"aAbiIyY -1é"], repeat=3)])
    plain = ["".join(letters) for letters in product(["", *"aAbiIyY -1"], repeat=3)]
    assert check(tag, "ks" not in tag, plain)
    assert check(tag, "ks" not in tag, plain + STRANGERS)


@pytest.mark.parametrize("tag", ["cs", "da", "hu", "th", "br", "es-u-co-trad", "en-u-ka-shifted", "en-u-kn-true"])
def test_it_stands_aside(tag):
    assert ascii_weights(Collation(tag, tag)) is None


def test_a_few_other_values_keep_the_order_of_the_keys_where_digits_come_last():
    collation = Collation("digits last", "en-u-kr-latn-digit")
    column = TEXT.column([f"{start}{number}" for start in ("", "a") for number in range(200)] + ["é", "1é"])
    (keys,) = CollatedText.of(TEXT, collation).comparable(column)
    assert keys.argsort().tolist() == collation.sort_keys(column.values).argsort().tolist()


def test_text_that_is_far_from_ascii_is_not_translated_in_vain(monkeypatch):
    weights, texts = ascii_weights(Collation("en", "en")), bytes_array([f"é{n}".encode() for n in range(1000)])
    monkeypatch.delattr(type(weights), "_weighed")
    assert weights.comparable(texts).tolist() == weights.collation.sort_keys(texts).tolist()


def test_a_few_other_values_leave_the_rest_to_the_table(monkeypatch):
    weights, keyed, sort_keys = ascii_weights(Collation("en", "en")), [], Collation.sort_keys
    monkeypatch.setattr(Collation, "sort_keys", lambda self, texts: keyed.extend(texts) or sort_keys(self, texts))
    texts = [f"w{number}" for number in range(1000)] + ["wé", "wÉ", "Ω" * 200]
    order = np.argsort(weights.comparable(bytes_array([text.encode() for text in texts])))
    assert [texts[row] for row in order] == sorted(texts, key=collator("en").getSortKey)
    assert len(keyed) <= 3
