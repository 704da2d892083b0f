"""The outline of a text has its calls, wherever the text is cut."""

import pytest

from minidb.tools.proxy.outline import Outline


def outline_of(text, size):
    outline = Outline()
    for start in range(0, len(text), size):
        outline.feed(text[start : start + size])
    return outline.text()


@pytest.mark.parametrize("size", [1, 2, 3, 7, 1000])
def test_strings_and_further_rows_are_dropped(size):
    text = b"""INSERT INTO "T" VALUES ('a--"'), (-1.5e-3, 'it''s f(', $2), (NULL, true), (f(1)), (2);\0'junk"""
    assert outline_of(text, size) == b"""INSERT INTO "T" VALUES (''), (f(1));"""


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize("quote", [rb"E'\''", b"1 /* ' */", b"1 --'\n", b"--1'\n", b"$$'$$", b"$a$'$a$", b'"\'"'])
def test_a_quote_that_opens_no_string_cannot_hide_a_call(quote, size):
    assert outline_of(b"VALUES (1), (%b), (login()), (%b)" % (quote, quote), size) is None


def test_only_a_short_outline_is_kept():
    assert outline_of(b"VALUES " + b"(1), " * 50_000 + b"(1)", 4096) == b"VALUES (1)"
    assert outline_of(b"VALUES " + b"(now()), " * 50_000 + b"(1)", 4096) is None
