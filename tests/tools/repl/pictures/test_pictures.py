"""The pictures, against what SQL says about the same things."""

import re

import pytest
from rich.cells import cell_len

THREE = "CREATE TABLE t (id int PRIMARY KEY, name text); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, NULL);\n"
LARGE = "CREATE TABLE big AS SELECT generate_series(1, 1200000) AS n;\n"


def test_tokens_wrap_and_errors_point_into_the_line(run):
    printed = run("\\tokens SELECT " + ", ".join(f"Column{n}" for n in range(40)))
    assert re.findall(r"column\d+", printed) == [f"column{n}" for n in range(40)]
    for command in ("\\tokens", "\\ast", "\\plan", "\\wire", "\\queue", "\\compare enable_zero_copy"):
        _, line, carets = run(f"{command} SELECT 1x").splitlines()
        assert line[carets.index("^") :] == "1x"


def test_a_plan_shows_only_the_rules_that_changed_it_and_runs_nothing(run):
    run(THREE)
    assert "* " in run("\\plan DELETE FROM t WHERE id > 1 + 1").partition("After fold_constants")[2]
    assert "After fold_constants" not in run("\\plan DELETE FROM t WHERE id > 2")
    assert "After push_down" not in run("\\plan SELECT * FROM t WHERE id > 1 AND name < 'x'")
    assert "fold_constants" not in run("SET enable_constant_folding = off;\n\\plan SELECT 1 + 1")
    assert run("SELECT count(*) FROM t") == "count\n3\n"


def test_a_page_agrees_with_each_session_about_what_is_visible(run):
    run(THREE + "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;\n\\session b\nUPDATE t SET id = -id WHERE id = 1;")
    run("\\session c\nBEGIN; DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (4, 'd');")
    for name in ("main", "b", "c"):
        drawn = re.findall(r"(?m)^(\(\S+\)) +(\d+)[ \d(,)]* visible", run(f"\\session {name}\n\\page t"))
        assert [f'"{ctid}",{xmin}' for ctid, xmin in drawn] == run("SELECT ctid, xmin FROM t").split()[1:]
    assert re.search(r"\(0,1\) +free", run("ROLLBACK;\n\\session main\nROLLBACK; VACUUM;\n\\page t"))


def test_a_small_tree_is_drawn_whole_and_its_splits_are_marked(run):
    run("CREATE TABLE t (n int); CREATE INDEX ON t (n) WITH (fanout = 4); INSERT INTO t VALUES (1), (2), (3);")
    assert "<-" not in run("\\index t")
    assert run("INSERT INTO t VALUES (4), (5);\n\\index t").count("<- split") == 2
    printed = run("INSERT INTO t SELECT generate_series(6, 60); DELETE FROM t WHERE n = 7;\n\\index t")
    keys = " ".join(re.findall(r"leaf([ \d()]+)", printed)).split()
    assert keys == [f"({n})" if n == 7 else str(n) for n in range(1, 61)]
    assert "<-" not in run("\\index t")


def test_locks_show_who_waits_even_from_the_waiting_session(run):
    assert "Nobody holds" in run(THREE + "\\locks")
    printed = run("BEGIN; DELETE FROM t WHERE id = 2;\n\\session b\nUPDATE t SET name = '' WHERE id = 2;\n\\locks")
    assert re.search(r"main +t +\(0,2\) +ForUpdate +held", printed)
    assert re.search(r"b +t +\(0,2\) +ForNoKeyUpdate +waiting\nb waits for main.", printed)


def test_large_things_fit_a_screen(run):
    run(LARGE + "CREATE INDEX ON big (n); INSERT INTO big VALUES (NULL);")
    ctid = run("SELECT ctid FROM big WHERE n = 777777").split()[1].strip('"')
    tree, page = run("\\index big 777777"), run("\\page big " + ctid.strip("()").replace(",", " "))
    assert f"777777 → {ctid}  <- the search" in tree
    assert "root [1 .. 1200000]  2 children, 1200000 entries" in tree
    assert "NULL → " in tree
    assert re.search(rf"{re.escape(ctid)} .* 777777\n", page)
    assert max(tree.count("\n"), page.count("\n")) <= 24
    assert "No entry is at or after 2000000." in run("\\index big 2000000")


def test_the_timeline_counts_every_buffer_and_shows_who_held_things_up(run):
    run(LARGE + "SET debug_parallel_query = on; SET max_parallel_workers_per_gather = 1;")
    assert "no Gather has run" in run("\\queue")
    printed = run("\\queue SELECT n, CASE n WHEN 1 THEN pg_sleep(0.3) END FROM (SELECT * FROM big OFFSET 0) s")
    pages = re.search(r"has (\d+) pages", run("\\page big"))[1]
    assert f" {pages} buffers" in printed
    spent = {label: float(ms) for label, ms in re.findall(r"(drains|waits: room).* ([\d.]+) ms", printed)}
    assert spent["drains"] >= 300
    assert spent["waits: room"] > 0
    assert re.search(r"leader +starts.*\n +scans +0.000 ms", printed)  # it took no part in the scan
    assert run("\\queue") == printed
    assert "without a Gather" in run("\\queue SELECT 1")


def test_wire_bytes_are_those_that_postgresql_sends(run, postgres):
    query = "SELECT 258, 'é', 1.50, DATE '2024-03-01'"
    text, binary = (postgres.cursor(binary=form).execute(query).pgresult for form in (False, True))
    for column, line in enumerate(run(f"\\wire {query}").splitlines()[2:4]):
        shown = [result.get_value(0, column).hex(" ") for result in (text, binary)]
        assert re.fullmatch(rf"\S+ +\d+ +{shown[0]} .* {shown[1]}", line)


@pytest.mark.parametrize("opening", ["", "BEGIN; SET enable_zero_copy = off; DELETE FROM t WHERE id = 3;"])
def test_compare_leaves_the_rows_the_setting_and_the_transaction_as_they_were(run, opening):
    state = "SELECT * FROM t; SHOW enable_zero_copy;\n\\session"
    run(THREE + opening)
    before = run(state)
    printed = run("\\compare enable_zero_copy INSERT INTO t VALUES (9, 'x')")
    assert re.findall(r"= (\w+) +[\d.]+ ms", printed) == ["on", "off"]
    assert "23505" in run("\\compare enable_zero_copy INSERT INTO t VALUES (1, 'x')")
    assert "42601" in run("\\compare enable_zero_copy COMMIT")
    assert run(state) == before


def test_compare_applies_each_value(run):
    query = "SELECT pg_sleep(CASE current_setting('application_name') WHEN 'slow' THEN 0.05 ELSE 0 END)"
    fast, slow = map(float, re.findall(r"([\d.]+) ms", run(f"\\compare application_name=fast,slow {query}")))
    assert fast < 50 <= slow


@pytest.mark.parametrize("collation", ["C", "default", "en_US", "sv_SE", "cs_CZ"])
def test_sort_keys_come_in_the_order_of_order_by(run, collation):
    words = ["z", "ä", "Ab", "ab", "ch", "h", "a"]
    ordered = run(f"""SELECT * FROM (VALUES ('{"'), ('".join(words)}')) v (w) ORDER BY w COLLATE "{collation}" """)
    lines = run(f"\\sortkey {collation} {' '.join(words)}").splitlines()[1:-2]
    assert [line.split()[0] for line in lines] == ordered.split()[1:]


@pytest.mark.parametrize(
    ("line", "help"),
    [("\\page", "Use \\page TABLE"), ("\\page t 1", "from 0 to 0"), ("\\page t 0 4", "from 1 to 3"),
     ("\\page t_pkey", "Use \\index"), ("\\page tt", 'mean "t"'), ("\\index t one", "22P02"),
     ("\\index t 1 2", "only 1 value"), ("\\sortkey C", "COLLATION TEXT"), ("\\sortkey xx_XX a", "does not exist"),
     ("\\plan ;", "Use \\plan SQL"), ("\\plan VACUUM", "takes one query"), ("\\wire DELETE FROM t", "RETURNING"),
     ("\\compare SELECT 1", "unrecognized"), ("\\compare lock_timeout SELECT 1", "two values"),
     ("\\session 'a b'", "one short word"), ("\\set x 1", "ON_ERROR_STOP")],
)  # fmt: skip
def test_a_wrong_argument_gets_help(run, line, help):
    assert help in run(THREE + line)


def test_no_text_from_the_database_escapes_or_overflows(run):
    evil = "\x1b[2J[red]\x9b\u202e" + "界" * 12
    name, value = f'"{evil}"', f"'{evil * 9}'"
    run(f"CREATE TABLE {name} ({name} text PRIMARY KEY); INSERT INTO {name} VALUES ({value} || chr(10) || chr(9));")
    query = f"SELECT * FROM {name} WHERE {name} <> {value}"
    for line in [
        *(f"\\{command} {query}" for command in ("tokens", "ast", "plan", "wire")),
        *(f"\\{command} {name}" for command in ("page", "index", "sortkey C", "sortkey en_US")),
        f"SET debug_parallel_query = on; SET enable_indexscan = off;\n\\queue {query}",
    ]:
        printed = run(line)
        assert "ERROR" not in printed
        assert "\\x1b" in printed
        assert printed.replace("\n", "").isprintable()
        assert line.startswith("\\plan") or max(map(cell_len, printed.splitlines())) <= 80
    assert not {"\x1b", "\x9b", "\u202e"} & set(run(f"\\x on\n{query}", csv=False))
