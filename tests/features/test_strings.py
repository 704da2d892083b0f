"""Every overload of the text, bytea and pattern functions, called directly and compared with PostgreSQL's."""

from types import SimpleNamespace

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minidb.features.bytea import BYTEA
from minidb.features.characters import CHAR
from minidb.features.regular_expressions import translation as regular_expressions
from minidb.features.strings import binary
from minidb.features.strings import functions as strings
from minidb.kernel.errors import SqlError
from minidb.kernel.expressions.registry import find_overload
from minidb.kernel.settings import Settings
from minidb.kernel.types.collation import C, Collation
from minidb.kernel.types.integers import BIGINT, INTEGER
from minidb.kernel.types.text import TEXT

TYPES = {"t": TEXT, "c": CHAR, "b": BYTEA, "i": INTEGER, "l": BIGINT}
OVERLOADS = """
    length:t,b char_length:t character_length:t octet_length:t,c,b bit_length:t,b upper:t lower:t initcap:t ||:tt,bb
    lpad:ti,tit rpad:ti,tit repeat:ti substring:ti,tii,bi,bii substr:ti,tii,bi,bii left:ti right:ti btrim:t,tt,bb
    ltrim:t,tt,bb rtrim:t,tt,bb split_part:tti position:tt,bb strpos:tt starts_with:tt replace:ttt translate:ttt
    overlay:tti,ttii,bbi,bbii reverse:t ascii:t chr:i to_hex:i,l md5:t,b !~~:tt,ct,bb !~~*:tt,ct like_escape:tt,bb
"""
ENGLISH = Collation("en-US-x-icu", "en-US")
COLLATIONS = st.sampled_from([C, ENGLISH])
MANY = settings(max_examples=max(settings().max_examples, 300))
SOME = settings(max_examples=settings().max_examples // 8)


def words(fragments, most=5):
    return st.lists(st.sampled_from(list(fragments)), max_size=most).map("".join)


TEXTS = words("aab B1'%_\\") | words("abé É😀ß") | st.just("ab " * 100)
VALUES = {
    TEXT: TEXTS,
    CHAR: TEXTS,
    BYTEA: words("ab\0\xff%_").map(lambda text: text.encode("latin-1")),
    INTEGER: st.integers(-3, 6) | st.sampled_from([2**31 - 1, -(2**31) + 1]),
    BIGINT: st.integers(-(2**63), 2**63 - 1),
}


def call(name, types, columns, collation=C):
    """The results, or the SQLSTATE."""
    function = find_overload(name, types)
    extras = {"collation": collation, "rows": len(columns[0]), "context": SimpleNamespace(settings=Settings())}
    try:
        result = function.body(*columns, **{extra: extras[extra] for extra in function.extras})
    except SqlError as error:
        return error.state
    assert result.type == function.returns
    assert result.values.itemsize <= 256
    return result.to_list()


def ours(name, letters, rows, collation=C, constant=False):
    types = tuple(TYPES[letter] for letter in letters)
    columns = [sql_type.column([row[index] for row in rows]) for index, sql_type in enumerate(types)]
    if constant:
        columns[1:] = [column.repeat(len(rows)) for column in columns[1:]]
    return call(name, types, columns, collation)


def theirs(postgres, name, letters, rows, collation=C):
    arguments = [f"%s::{TYPES[letter].short_name}" for letter in letters]
    arguments[0] += f' COLLATE "{collation.name}"' if letters[0] in "tc" else ""
    expression = f'"{name}"({", ".join(arguments)})' if name[0].isalpha() else f" {name} ".join(arguments)
    query = "SELECT " + ", ".join([expression] * len(rows))
    try:
        return list(postgres.execute(query, [value for row in rows for value in row]).fetchone())
    except psycopg.Error as error:
        return error.sqlstate


@pytest.mark.parametrize("entry", OVERLOADS.split())
@SOME
@given(data=st.data(), collation=COLLATIONS)
def test_functions_agree_with_postgresql(postgres, entry, data, collation):
    name, overloads = entry.split(":")
    for letters in overloads.split(","):
        row = st.tuples(*[VALUES[TYPES[letter]] for letter in letters])
        rows = data.draw(st.lists(row, min_size=1, max_size=2))
        if name in ("lpad", "rpad", "repeat"):  # PostgreSQL really would loop two billion times
            rows = [(text, min(count, 300), *rest) for text, count, *rest in rows]
        assert ours(name, letters, rows, collation) == theirs(postgres, name, letters, rows, collation)
        assert ours(name, letters, []) == []


@MANY
@given(st.lists(words("abAé%\\\n", 6), min_size=1, max_size=6), words([*"ab%%%é_A", "\\%", "\\"], 6), COLLATIONS)
def test_like(postgres, texts, pattern, collation):
    rows = [(text, pattern) for text in texts]
    for name in ("~~", "~~*"):
        expected = theirs(postgres, name, "tt", rows, collation)
        assert ours(name, "tt", rows, collation) == expected
        assert ours(name, "tt", rows, collation, constant=True) == expected


@pytest.mark.parametrize("constant", [False, True])
@pytest.mark.parametrize("pattern", ["%a" * 40 + "%b", "%a_" * 40 + "%b%", "%" * 5000 + "b"], ids=range(3))
def test_like_does_not_backtrack(pattern, constant):
    for text in ("a" * 200, "a" * 100_000):
        assert ours("~~", "tt", [(text, pattern), (text + "b", pattern)], constant=constant) == [False, True]


def valid_regexes():
    atoms = st.sampled_from([*"aabb.é", "[ab]", "[^a]", r"\w", r"\W", r"\s", "[[:upper:]]", "[A-b]"])
    quantifiers = st.sampled_from(["", "", "", "*", "+", "?", "{2}", "{1,2}", "*?", "+?", "??"])
    positions = st.sampled_from(["^", "$", r"\y", r"\m", r"\M", r"\Y", "(?=a)", "(?<!b)", "|", r"\1"])

    def sequences(parts):
        quantified = st.builds(str.__add__, parts, quantifiers)
        return st.lists(st.one_of(quantified, quantified, quantified, positions), min_size=1, max_size=3).map("".join)

    def groups(inner):
        return sequences(atoms | st.builds("({}{})".format, st.sampled_from(["", "", "?:"]), inner))

    return st.recursive(sequences(atoms), groups, max_leaves=4)


SOUP = words([*"ab()[]{}^$|*+?.-\\,12", "(?", "(?:", "(?i)", "[^", "[:alpha:]", r"\d", r"\D", r"\x61", r"\b", "{1"], 6)


@MANY
@given(
    st.lists(words("aaabbB éÉ\n1-", 6), min_size=4, max_size=8),
    valid_regexes() | SOUP,
    st.sampled_from(["", "g", "gi", "gn", "gp", "gw"]),
    COLLATIONS,
)
def test_regular_expressions_agree_or_are_refused(postgres, texts, pattern, flags, collation):
    calls = [
        ("~",),
        ("!~*",),
        ("substring",),
        ("regexp_replace", r"<\&>", flags),
        ("regexp_replace", r"<\1,\2>", flags),
    ]
    for name, *extra in calls:
        rows = [(text, pattern, *extra) for text in texts]
        letters = "t" * len(rows[0])
        if (got := ours(name, letters, rows, collation)) != "0A000":
            assert got == theirs(postgres, name, letters, rows, collation), name


@pytest.mark.parametrize("name", regular_expressions._CLASSES)
@pytest.mark.parametrize("collation", [C, ENGLISH], ids=["C", "ICU"])
def test_character_classes(postgres, name, collation):
    codes = [*range(1, 0x180), 0x3A3, 0x660, 0x300, 0x2003, 0x200B, 0x2028, 0x20AC, 0x2167, 0x4E2D, 0xE000, 0x1F600]
    query = f'SELECT chr(code) ~ %s COLLATE "{collation.name}" FROM unnest(%s::integer[]) code'
    expected = [found for (found,) in postgres.execute(query, [f"[[:{name}:]]", codes])]
    got = ours("~", "tt", [(chr(code), f"[[:{name}:]]") for code in codes], collation)
    assert [hex(code) for code, a, b in zip(codes, got, expected, strict=True) if a != b] == []


def test_a_runaway_regular_expression_is_stopped(monkeypatch):
    monkeypatch.setattr(regular_expressions, "MAX_SEARCH_SECONDS", 0.01)
    assert ours("~", "tt", [("a" * 100 + "!", "^(a|aa)+$")]) == "54000"
    assert ours("~", "tt", [("a", "(((a{255}){255}){255}){255}")]) == "0A000"


@given(st.binary(max_size=5) | st.binary(min_size=55, max_size=58), st.sampled_from(["hex", "Base64", "escape"]))
def test_encode_and_decode(postgres, data, notation):
    assert [text := binary.encode(data, notation)] == theirs(postgres, "encode", "bt", [(data, notation)])
    assert binary.decode(text, notation) == data


def test_results_over_a_gigabyte_are_refused_before_they_are_built():
    for function, *arguments in [
        (strings.repeat, "é", 2**29),
        (strings.lpad, "a", 2**28),
        (strings.replace, "a" * 2**15, "a", "b" * 2**15),
    ]:
        with pytest.raises(SqlError, match="too large"):
            function(*arguments)


@MANY
@given(st.lists(words(["a", " ", "!", "\t", "é", "abcdefg"]), min_size=1, max_size=6), st.data())
def test_equality_with_a_constant(postgres, texts, data):
    value = data.draw(st.sampled_from(texts)) + data.draw(words(" a", 2))
    rows = [(text, value) for text in texts]
    for name, letters in ("=", "tt"), ("=", "cc"), ("<>", "cc"):
        assert ours(name, letters, rows, constant=True) == theirs(postgres, name, letters, rows)


@MANY
@given(words([*"ab%_|*+().^$\\#", "{2}", "[_%.]", "[^a#]b]", "[[:alpha:]_]"], 6), st.sampled_from(["\\", "#", ""]))
def test_similar_to_escape(postgres, pattern, escape):
    rows = [(pattern, escape)]
    assert ours("similar_to_escape", "tt", rows) == theirs(postgres, "similar_to_escape", "tt", rows)
