import gzip
import random

import pytest

from minidb.kernel.types.collation import Collation

LANGUAGES = {
    "sv_SE": ["apa", "Vinter", "wok", "zebra", "åka", "ärlig", "öga"],
    "de-DE-x-icu": ["Apfel", "Äpfel", "Arm", "Muller", "Müller", "Mutter", "Straße", "Strasser", "Zug"],
    "de-u-co-phonebk-x-icu": ["Müller", "Muffe", "Muller"],
    "cs_CZ.UTF-8": ["cukr", "čaj", "hrad", "chata", "jaro", "rak", "řeka", "sova", "šek"],
    "en_US": ["Aa", "ab", "aB", "Ab", "b"],
    "C": ["Aa", "Ab", "aB", "ab", "z", "é"],
    "POSIX": ["B", "a"],
}


def load(db, words):
    db.execute("CREATE TABLE words (word text)")
    db.execute("INSERT INTO words VALUES " + ", ".join(["(?)"] * len(words)), words)


def column(db, query):
    return [value for (value,) in db.execute(query)]


@pytest.mark.parametrize("parallel", ["off", "on"])
@pytest.mark.parametrize("name", LANGUAGES)
def test_a_collation_governs_all_that_compares(db, name, parallel):
    words = LANGUAGES[name]
    load(db, random.Random(1).sample(words, len(words)))
    db.execute(f'CREATE TABLE t AS SELECT word COLLATE "{name}" FROM words; SET debug_parallel_query = {parallel}')
    assert column(db, f'SELECT word FROM words ORDER BY word COLLATE "{name}"') == words
    assert column(db, "SELECT word FROM t ORDER BY 1 DESC LIMIT 2") == words[:-3:-1]
    assert db.execute("SELECT min(word), max(word) FROM t").fetchone() == (words[0], words[-1])
    for index, word in enumerate(words):
        assert column(db, f"SELECT count(*) FROM t WHERE word < '{word}'") == [index]
        assert column(db, f"SELECT count(*) FROM t WHERE word BETWEEN '{word}' AND '{words[-1]}'") == [
            len(words) - index
        ]


@pytest.mark.parametrize(("shortcut", "keys_built", "says"), [("on", 0, "shortcut, the"), ("off", 6, "no shortcut")])
def test_the_shortcut_builds_no_keys(db, plan_of, monkeypatch, shortcut, keys_built, says):
    load(db, LANGUAGES["C"][::-1])
    seen, sort_keys = [], Collation.sort_keys
    monkeypatch.setattr(Collation, "sort_keys", lambda self, texts: seen.extend(texts) or sort_keys(self, texts))
    db.execute(f"SET enable_c_locale_shortcut = {shortcut}")
    assert column(db, "SELECT word FROM words ORDER BY word") == LANGUAGES["C"]
    assert len(seen) == keys_built
    assert says in plan_of("SELECT word FROM words ORDER BY word")


@pytest.mark.parametrize(("limit", "offset"), [(1, 0), (10, 5), (20_000, 3), (10**18, 99_990)])
def test_top_n_is_the_start_of_the_whole_sort(db, plan_of, limit, offset):
    db.execute("CREATE TABLE t AS SELECT n, nullif(n * 7919 % 1009, 5) AS k FROM generate_series(1, 100000) n")
    query = "SELECT n FROM t ORDER BY k DESC, n"
    assert column(db, f"{query} LIMIT {limit} OFFSET {offset}") == column(db, query)[offset : offset + limit]
    assert "top-N" in plan_of(f"{query} LIMIT {limit}")


def test_real_words(db, shared, tmp_path):
    icu = pytest.importorskip("icu")
    (path := tmp_path / "words").write_bytes(gzip.decompress((shared / "data/words/words.txt.gz").read_bytes()))
    words = path.read_text("utf-8").splitlines()
    db.execute(f"CREATE TABLE words (word text); COPY words FROM '{path}'")
    assert column(db, "SELECT word FROM words ORDER BY 1") == sorted(words, key=str.encode)
    in_english = sorted(sorted(words, key=str.encode), key=icu.Collator.createInstance(icu.Locale("en_US")).getSortKey)
    assert column(db, 'SELECT word FROM words ORDER BY word COLLATE "en_US"') == in_english
