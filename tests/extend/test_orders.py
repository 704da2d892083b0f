import pytest
from hypothesis import given
from hypothesis import strategies as st

from minidb.extend.keys import key_bytes

NUMBERS = st.integers() | st.floats(allow_nan=False) | st.integers(-12, 12)
KEYS = st.tuples(NUMBERS, st.text("\0\1\2\3\4aé"), st.lists(NUMBERS, max_size=2))
WORD = """
    @data_type
    class Word:
        def __init__(self, text): self.text = text
        parse = staticmethod(lambda text: Word(text))
        def __str__(self): return self.text
        def sort_key(self): return {}
    @scalar_function
    def size(word: Word) -> int:
        return len(word.text)
"""


@given(KEYS, KEYS, st.integers(0, 2))
def test_key_bytes_compare_as_their_keys_do(one, other, shared):
    other = one[:shared] + other[shared:]
    first, second = key_bytes(one, None), key_bytes(other, None)
    assert (first < second, first == second) == (one < other, one == other)
    assert min(first) > 1


@pytest.mark.parametrize("parallel", ["off", "on"])
def test_a_type_works_wherever_a_built_in_one_does(example, sql, plan, failure, parallel):
    example("semver")
    sql(f"SET debug_parallel_query = {parallel}")
    sql("CREATE TABLE t (v semver, s text)")
    sql("INSERT INTO t VALUES ('1.10', '3'), ('v1.9', '1.9'), (NULL, NULL), (?, '2')", "1.9.0")
    assert sql("SELECT v FROM t ORDER BY v") == [("1.9.0",), ("1.9.0",), ("1.10.0",), (None,)]
    assert sql("SELECT v, count(*) FROM t GROUP BY v ORDER BY v DESC") == [(None, 1), ("1.10.0", 1), ("1.9.0", 2)]
    assert sql("SELECT min(v), max(next_major(v)), sum(major(v)) FROM t") == [("1.9.0", "2.0.0", 3)]
    assert sql("SELECT v::text || '!', greatest(v, '1.9.5') FROM t WHERE v = s::semver") == [("1.9.0!", "1.9.5")]
    assert sql("SELECT count(*) FROM t a JOIN t b USING (v) WHERE v IN ('1.9', '7')") == [(4,)]
    assert ("Gather" in plan("SELECT major(v) FROM t WHERE v > '1.9'")) == (parallel == "on")
    assert "Key (v)=(1.9.0) is duplicated" in failure("CREATE UNIQUE INDEX ON t (v)")
    sql("CREATE INDEX ON t (v); SET enable_seqscan = off")
    assert "Index Scan" in plan("SELECT s FROM t WHERE v > '1.9'")
    assert sql("SELECT s FROM t WHERE v > '1.9'") == [("3",)]
    error = failure("SELECT 'one'::semver")
    assert error.startswith('22P02 invalid input syntax for type semver: "one"')
    assert "a version is up to three numbers" in error
    assert "semver.py, line" in error


def test_the_key_decides_equality_and_the_text_is_kept(student, sql):
    student(WORD.format("self.text.lower()"))
    sql("CREATE TABLE t (w word); SET debug_parallel_query = on")
    words = ["", "\1b", "a", "B" * 1000, "b" * 1000]
    for word in reversed(words):
        sql("INSERT INTO t VALUES (?)", word)
    assert sql("SELECT w, size(w) FROM t ORDER BY w, w::text") == [(word, len(word)) for word in words]
    assert sql("SELECT count(DISTINCT w) FROM t") == [(4,)]


def test_a_table_keeps_the_type_that_it_was_made_with(student, sql):
    student(WORD.format("self.text"))
    sql("CREATE TABLE t (w word PRIMARY KEY); INSERT INTO t VALUES ('aaa'), ('c')")
    student(WORD.format("len(self.text)"))
    sql("INSERT INTO t VALUES ('bb')")
    assert sql("SELECT size(w), size('x') FROM t WHERE w > 'a' ORDER BY w") == [(3, 1), (2, 1), (1, 1)]
    sql("ALTER TABLE t ALTER w TYPE word")
    assert sql("SELECT w FROM t ORDER BY w") == [("c",), ("bb",), ("aaa",)]


@pytest.mark.parametrize("parallel", ["off", "on"])
def test_a_collation(example, sql, plan, parallel):
    example("filenames")
    sql(f"SET debug_parallel_query = {parallel}")
    sql("CREATE TABLE t (s text COLLATE filenames); INSERT INTO t VALUES ('p10'), ('p9'), ('P9'), (''), (NULL), ('é1')")
    assert sql("SELECT s FROM t ORDER BY s") == [("",), ("P9",), ("p9",), ("p10",), ("é1",), (None,)]
    assert sql("SELECT max(s), max(s COLLATE \"C\"), min(upper(s)) FROM t WHERE s LIKE 'p%'") == [("p10", "p9", "P9")]
    assert "filenames" in plan("SELECT s FROM t ORDER BY s")
    sql("CREATE INDEX ON t (s); SET enable_seqscan = off")
    assert "Index Scan" in plan("SELECT s FROM t WHERE s > 'p9' AND s < 'q'")
    assert sql("SELECT s FROM t WHERE s > 'p9' AND s < 'q'") == [("p10",)]
    assert sql("SELECT s FROM t WHERE s = 'p9'") == [("p9",)]


def test_a_bad_key_is_blamed(student, failure):
    student("""
        @collation
        def odd(text):
            return {"a": None}[text]
    """)
    assert "line 4, in odd" in failure("SELECT 'x' < 'y' COLLATE odd")
    assert "odd gave None (NoneType), but must give numbers or strings" in failure("SELECT 'a' < 'a' COLLATE odd")
