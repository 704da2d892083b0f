import random
from contextlib import closing

from minidb.features.python_values import python_rows
from minidb.kernel.session.session import Session

SLOPPY = """
    import operator
    MADE = []
    @index_kind
    class Sloppy:
        "It finds too much, and finds it twice."
        operators = ["=", "<"]
        def __init__(self):
            self.entries = {}
            MADE.append(self)
        def add(self, value, row_id):
            assert value is not None and value != 13 and row_id not in self.entries
            self.entries[row_id] = value
        def remove(self, value, row_id):
            assert self.entries.pop(row_id) == value != 14
        def search(self, name, wanted):
            test = {"=": operator.eq, "<": operator.lt}[name]
            return [row for row, value in self.entries.items() if test(value, wanted) or row % 3 == 0] * 2 + [10**9]
"""


def test_the_example_agrees_with_a_scan_through_any_changes(example, sql, plan):
    example("trigram")
    rng = random.Random(0)

    def word():
        return "".join(rng.choices("abc", k=rng.randint(0, 6)))

    sql("CREATE TABLE t (n serial, s varchar); INSERT INTO t (s) VALUES (NULL), ('abc'), ('dead')")
    sql("DELETE FROM t WHERE s = 'dead'; CREATE INDEX ON t USING trigram (s); SET enable_seqscan = off")
    assert "Index Scan using t_s_idx" in plan("SELECT * FROM t WHERE s LIKE '%abc%'")
    for step in range(60):
        sql("BEGIN")
        sql("INSERT INTO t (s) VALUES (?), (?), (?)", word(), word(), word())
        sql("UPDATE t SET s = ? WHERE s LIKE ?", word(), word() + "a%")
        sql("DELETE FROM t WHERE s LIKE ?", f"%{word()}cb")
        sql(rng.choice(["COMMIT", "COMMIT", "ROLLBACK"]))
        sql("VACUUM FULL t" if step == 30 else rng.choice(["VACUUM", "SELECT"]))
        for pattern in f"%{word()[:4]}%", f"{word()}_", None:
            found = sql("SELECT * FROM t WHERE s LIKE ? ORDER BY n", pattern)
            assert found == sql("SELECT * FROM t WHERE s || '' LIKE ? ORDER BY n", pattern)
    assert "Index Scan using t_s_idx" in plan("SELECT * FROM t WHERE s LIKE '%abc%'")


def test_it_serves_lists_joins_and_foreign_keys_exactly(student, sql, plan, failure):
    student(SLOPPY)
    sql("CREATE TABLE p (n float PRIMARY KEY); INSERT INTO p VALUES (1), (2), (3), ('NaN'), (9)")
    sql("CREATE TABLE t (n float REFERENCES p); CREATE INDEX mine ON t USING sloppy (n)")
    sql("INSERT INTO t VALUES (1), (2), (2), (3), (NULL), ('NaN'); SET enable_seqscan = off; SET enable_hashjoin = off")
    for rest, count in {
        "WHERE n = 2": 2,
        "WHERE n = 'NaN'": 1,
        "WHERE n IN (1, 2, 2, 7, NULL)": 3,
        "WHERE 3 > n": 3,
        "WHERE n < 'NaN'": 4,
        "RIGHT JOIN (VALUES (2::float), (3), (NULL)) v(x) ON n = x": 4,
    }.items():
        assert "using mine" in plan(f"SELECT count(*) FROM t {rest}")
        assert sql(f"SELECT count(*) FROM t {rest}") == [(count,)]
    assert "mine" not in plan("SELECT * FROM t WHERE n > 1")
    assert failure("DELETE FROM p WHERE n = 3").startswith("23503")
    sql("DELETE FROM p WHERE n = 9")


def test_an_entry_stays_while_a_snapshot_sees_its_row(student, db, sql):
    made = student(SLOPPY).MADE
    sql("CREATE TABLE t (n int); CREATE INDEX ON t USING sloppy (n); INSERT INTO t VALUES (1)")
    with closing(Session(db._database, None)) as session:

        def old(text):
            return [row for item in session.parse(text) for part in session.execute(item) for row in python_rows(part)]

        old("BEGIN ISOLATION LEVEL REPEATABLE READ; SET enable_seqscan = off; SELECT FROM t")
        sql("UPDATE t SET n = 2; SET enable_seqscan = off")
        sql("VACUUM")
        assert old("SELECT n FROM t WHERE n < 5") == [(1,)]
        assert sql("SELECT n FROM t WHERE n < 5") == [(2,)]
    sql("VACUUM")
    assert [*made[0].entries.values()] == [2]


def test_faults(student, sql, failure):
    student(SLOPPY)
    sql("CREATE TABLE t (n int, c char(3)); CREATE INDEX ON t USING sloppy (n); SET enable_seqscan = off")
    assert "line 12, in add" in failure("INSERT INTO t VALUES (1), (13)")
    assert sql("SELECT * FROM t WHERE n = 1") == []
    sql("INSERT INTO t VALUES (14); DELETE FROM t")
    sql("VACUUM")
    assert "line 15, in remove" in failure("SELECT * FROM t WHERE n = 1")
    assert "unique sloppy indexes" in failure("CREATE UNIQUE INDEX ON t USING sloppy (n)")
    assert "multicolumn" in failure("CREATE INDEX ON t USING sloppy (n, c)")
    assert "which values are equal" in failure("CREATE INDEX ON t USING sloppy (c)")
    error = failure("CREATE INDEX ON t USING hash (n)")
    assert error.startswith("0A000")
    assert "The kinds are btree, sloppy" in error


def test_a_kind_that_is_a_keyword_is_quoted_in_the_catalog(student, sql):
    student("""
        @index_kind
        class Order:
            operators = ["="]
            add = remove = search = lambda *_: None
    """)
    sql('CREATE TABLE t (n int); CREATE INDEX i ON t USING "order" (n)')
    assert sql("SELECT indexdef FROM pg_indexes") == [('CREATE INDEX i ON public.t USING "order" (n)',)]


def test_operators_are_taken_in_any_case_and_must_exist(student, sql, plan, failure):
    source = """
        @index_kind
        class Everything:
            operators = ["{}"]
            add = remove = search = lambda *_: None
    """
    sql("CREATE TABLE t (s text); SET enable_seqscan = off")
    student(source.format("=="))
    assert "42883 Everything lists the operator ==" in failure("CREATE INDEX ON t USING everything (s)")
    student(source.format("like"))
    sql("CREATE INDEX ON t USING everything (s)")
    assert "Index Scan" in plan("SELECT * FROM t WHERE s LIKE '%a%'")
