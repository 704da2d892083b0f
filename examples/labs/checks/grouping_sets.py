"""GROUPING SETS and CUBE. The judge is what they stand for: a plain GROUP BY for each set, and UNION ALL."""

import minidb
from minidb.features.deparser.printer import query_text
from minidb.kernel.parser.lexer import tokenize
from minidb.kernel.parser.parser import parse

from .reports import expect, expect_in_any_order, expect_list, given, require
from .tools import Database, database, insert

SALES = [("n", "tea", 1, 10), ("n", "tea", 2, 5), ("n", "jam", 1, 5), ("s", "tea", 1, 7), (None, "jam", 2, 1)]
ABOUT = f"\n-- sale (a, b, c, amount): {SALES}"
AGGREGATES = "count(*), sum(amount), avg(amount), count(DISTINCT amount), min(b)"


def sales() -> Database:
    return database("CREATE TABLE sale (a text, b text, c integer, amount integer)", insert("sale", SALES))


def check_sets(clause: str, sets: list[str], where: str = "true") -> None:
    """Each set is spelled as the letters of its columns."""
    used, wanted = sorted(set("".join(sets))), []
    for chosen in sets:
        keys = "".join(f"{key if key in chosen else 'NULL'}, " for key in used)
        grouped = f"GROUP BY {', '.join(chosen)}" if chosen else ""
        wanted += sales().run(f"SELECT {keys}{AGGREGATES} FROM sale WHERE {where} {grouped}")
    sql = f"SELECT {', '.join([*used, AGGREGATES])} FROM sale WHERE {where} GROUP BY {clause}"
    expect_in_any_order(sales().run(sql + ABOUT), wanted)


def stage1_keyword() -> None:
    """SETS is a keyword, which may still be used as a name."""
    given("tokenize('grouping Sets')")
    expect([token.type for token in tokenize("grouping Sets")], ["GROUPING", "SETS"], "the types")
    expect(sales().run("SELECT sets, cube FROM (SELECT 1 AS sets, 2 AS cube) sets GROUP BY sets, cube"), [(1, 2)])


def stage2_grammar() -> None:
    """The clauses parse, and malformed ones do not."""
    for clause in (
        "GROUPING SETS ((a, b), a, ())",
        "CUBE (a, (b, c))",
        "c, GROUPING SETS (ROLLUP (a), GROUPING SETS (b))",
    ):
        given(f"parse({(sql := f'SELECT 1 FROM sale GROUP BY {clause}')!r})")
        parse(sql)
    for clause in "GROUPING SETS ()", "GROUPING SETS a", "CUBE ()", "GROUPING SETS (a,)", "GROUPING STES (a)":
        sales().refuses(f"SELECT 1 FROM sale GROUP BY {clause}", "42601")


def stage2_printer() -> None:
    """The printer writes them back, which a view needs in order to be dumped."""
    for clause in "GROUPING SETS ((a, b), a, ())", "c, CUBE (a, (b, c))", "GROUPING SETS (ROLLUP (a), CUBE (b))":
        given(f"query_text for the tree of {(sql := f'SELECT 1 FROM sale GROUP BY {clause}')!r}")
        (tree,) = parse(sql)
        text = query_text(tree)  # type: ignore[arg-type]
        require(parse(text) == [tree], "text that parses to the same tree", text)


def stage3_sets() -> None:
    """GROUPING SETS gives the groups of each set, even of one that repeats."""
    check_sets("GROUPING SETS ((a, b), c, ())", ["ab", "c", ""])
    check_sets("GROUPING SETS (a, a, (), ())", ["a", "a", "", ""])
    check_sets("GROUPING SETS ((a, b))", ["ab"])


def stage3_cube() -> None:
    """CUBE gives every subset."""
    check_sets("CUBE (a, b, c)", ["abc", "ab", "ac", "bc", "a", "b", "c", ""])
    check_sets("CUBE ((a, b), c)", ["abc", "ab", "c", ""])


def stage3_combined() -> None:
    """Items side by side multiply, and nested ones add up."""
    check_sets("a, GROUPING SETS (b, c)", ["ab", "ac"])
    check_sets("GROUPING SETS (a, ()), CUBE (a, b)", ["ab", "a", "ab", "a", "ab", "a", "b", ""])
    check_sets("GROUPING SETS (ROLLUP (a, b), GROUPING SETS (c, CUBE (b)))", ["ab", "a", "", "c", "b", ""])
    try:
        check_sets("DISTINCT GROUPING SETS (a, a), CUBE (a)", ["a"])
    except minidb.NotSupportedError:  # refusing is as good, if a plain DISTINCT is not lost with it
        check_sets("DISTINCT a, a", ["a"])


def stage3_errors() -> None:
    """Mistakes get PostgreSQL's errors."""
    sales().refuses("SELECT a, c FROM sale GROUP BY GROUPING SETS (a, b)", "42803")
    sales().refuses("SELECT 1 FROM sale GROUP BY CUBE (sum(amount))", "42803")
    sales().refuses("SELECT 1 FROM sale GROUP BY GROUPING SETS (nowhere)", "42703")
    for count, state in (12, "42703"), (13, "54011"), (40, "54011"):  # with 12, only the last key is wrong
        keys = ", ".join(f"c + {n}" for n in range(count))
        sales().refuses(f"SELECT 1 FROM sale GROUP BY CUBE ({keys})" + ", nowhere" * (count == 12), state)
    sales().refuses("SELECT 1 FROM sale GROUP BY " + ", ".join(["CUBE (a, b, c)"] * 5), "54001")


def stage4_nulls() -> None:
    """GROUPING tells a key that is left out from one that is NULL."""
    rows = sales().run("SELECT a, c, GROUPING(a, c), count(*) FROM sale GROUP BY GROUPING SETS (a, c, ())" + ABOUT)
    by_a, by_c = [("n", None, 1, 3), ("s", None, 1, 1), (None, None, 1, 1)], [(None, 1, 2, 3), (None, 2, 2, 2)]
    expect_in_any_order(rows, [*by_a, *by_c, (None, None, 3, 5)])


def stage4_no_rows() -> None:
    """With no rows, each empty set still has its group."""
    check_sets("GROUPING SETS (a, (), ())", ["a", "", ""], where="amount < 0")
    check_sets("GROUPING SETS (a, b)", ["a", "b"], where="amount < 0")


def stage4_rewrite_rules() -> None:
    """The planner's rules and collations leave the answers right."""
    answers: dict[str, list[object]] = {
        "SELECT a, count(*) FROM sale GROUP BY CUBE (a) HAVING a IS NULL": [(None, 1), (None, 5)],
        "SELECT * FROM (SELECT a, sum(amount) FROM sale GROUP BY CUBE (a)) s WHERE a = 'n'": [("n", 20)],
        "SELECT count(*) FROM (SELECT a, sum(c) FROM sale GROUP BY CUBE (a, b)) s": [(10,)],
        "SELECT count(*) FROM (VALUES ('a'), ('A')) v (a) GROUP BY CUBE (a COLLATE utf8mb4_general_ci)": [(2,), (2,)],
        "SELECT EXISTS (SELECT FROM sale WHERE amount < 0 GROUP BY CUBE (a))": [(True,)],
        "SELECT n, (SELECT count(*) FROM (SELECT FROM sale WHERE c = n GROUP BY CUBE (b)) s) "
        "FROM generate_series(2, 3) n": [(2, 3), (3, 1)],
    }
    for sql, wanted in answers.items():
        expect_in_any_order(sales().run(sql + ABOUT), wanted)


def stage5_one_pass() -> None:
    """All sets are grouped in one pass, which neither repeats the input nor keeps it."""
    db = Database("CREATE SEQUENCE reads")
    sql = "SELECT count(*) FROM (SELECT nextval('reads') % 2 AS a FROM generate_series(1, 10)) s GROUP BY CUBE (a)"
    db.run(sql)
    (reads,) = db.values("SELECT currval('reads')")
    given(sql)
    expect(reads, 10, "the number of input rows that were made to be")
    rows = "SELECT i % 2 AS a, i % 3 AS b, i FROM generate_series(1::bigint, 600000) i"
    sql = f"SELECT count(i) FROM ({rows}) s GROUP BY GROUPING SETS (a, b, ()) ORDER BY 1 -- its input takes 14 MB"
    expect_list(db.values(sql, max_query_memory="6MB"), [200_000] * 3 + [300_000] * 2 + [600_000], "count")
    plan = db.plan(f"SELECT count(*) FROM ({rows}) s GROUP BY GROUPING SETS (a, b)")
    require(plan.count("generate_series(") == 1, "a plan that has its input once", plan)
