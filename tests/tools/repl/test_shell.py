"""Scripts and backslash commands, run in this process."""

import re
from pathlib import Path

import pytest

from minidb.tools import demo
from minidb.tools.repl.commands import COMMANDS


def test_tags_follow_what_is_not_a_query(run):
    printed = run("CREATE TABLE t (a int); INSERT INTO t VALUES (1) RETURNING a; COPY t TO STDOUT;;", csv=False)
    assert printed == "CREATE TABLE\n a\n---\n 1\n(1 row)\n\nINSERT 0 1\n1\n"


def test_an_error_names_its_own_line_and_stops_the_script(run):
    assert run("SELECT 1 AS a;\n\nSELECT 2,\n  nmae;\nSELECT 3;").splitlines() == [
        *["a", "1"],
        'main.sql:4: ERROR 42703: column "nmae" does not exist',
        "LINE 4:   nmae;",
        "          ^^^^",
    ]


def test_errors_and_notices_cannot_carry_escapes(run):
    printed = run("DROP TABLE IF EXISTS \"\x1b[1m\"; SELECT E'\\x1b[2J'::int, '\x07';")
    assert "\\x1b[1m" in printed
    assert "\\x1b[2J" in printed
    assert not {"\x1b", "\x07"} & set(printed)


def test_copy_takes_the_following_lines_and_later_errors_keep_their_place(run):
    printed = run("CREATE TABLE t (a text);\nCOPY t FROM stdin;\nit's; --\n\\N\n\\.\nSELECT * FROM t;\noops")
    assert printed.startswith("a\nit's; --\n\nmain.sql:7: ERROR 42601")


def test_help_lists_every_command(run):
    assert [line.split()[0] for line in run("\\?").splitlines()[: len(COMMANDS)]] == list(COMMANDS)


def test_describe(run):
    run('CREATE TABLE "A b" (x varchar(3) COLLATE "sv_SE" NOT NULL, y int DEFAULT 7); CREATE TABLE c (z date)')
    assert run('\\d "A b"').splitlines() == [
        "Column,Type,Collation,Nullable,Default",
        'x,character varying(3),sv_SE,not null,""',
        'y,integer,"","",7',
    ]
    assert "z,date" in run("\\d public.C;")
    assert [line.split(",")[1] for line in run("\\dt").splitlines()] == ["Name", "A b", "c"]
    assert 'Did you mean "A b"?' in run("\\d ab")


SHOP = """
CREATE SCHEMA shop;
CREATE TABLE shop.maker (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY);
CREATE TABLE item (
    code text UNIQUE, price int CHECK (price > 0), maker int REFERENCES shop.maker ON DELETE CASCADE,
    part_of text REFERENCES item (code)
);
CREATE INDEX by_price ON item (price, code COLLATE "sv_SE");
CREATE VIEW cheap AS SELECT code FROM item WHERE price < 5;
"""


def test_describe_shows_indexes_and_constraints(run):
    run(SHOP)
    assert run("\\d item").splitlines()[5:] == [
        "Indexes:",
        '    "item_code_key" UNIQUE (code)',
        '    "by_price" INDEX (price, code COLLATE "sv_SE")',
        "Check constraints:",
        '    "item_price_check" CHECK (price > 0)',
        "Foreign-key constraints:",
        '    "item_maker_fkey" FOREIGN KEY (maker) REFERENCES shop.maker(id) ON DELETE CASCADE',
        '    "item_part_of_fkey" FOREIGN KEY (part_of) REFERENCES item(code)',
        "Referenced by:",
        '    TABLE "item" "item_part_of_fkey" FOREIGN KEY (part_of) REFERENCES item(code)',
    ]


@pytest.mark.parametrize(
    ("command", "rows"),
    [
        ("\\l", ["minidb", "postgres"]),
        ("\\dn", ["public", "shop"]),
        ("\\dv", ["public,cheap,1"]),
        ("\\ds", ["shop,maker_id_seq,integer,1,1,2147483647,1,f"]),
        ("\\d", ["public,cheap,view", "public,item,table", "shop,maker,table", "shop,maker_id_seq,sequence"]),
        (
            "\\d cheap",
            ['code,text,"","",""', "View definition:", "  SELECT code", "  FROM item", "  WHERE (price < 5)"],
        ),
        ("\\d shop.maker_pkey", ["shop,maker_pkey,maker,PRIMARY KEY (id)"]),
        ("\\d shop.maker_id_seq", ["shop,maker_id_seq,integer,1,1,2147483647,1,f"]),
        ("DROP TABLE item CASCADE;\\di", ["shop,maker_pkey,maker,PRIMARY KEY (id)"]),
    ],
)
def test_listings(run, command, rows):
    run(SHOP + "SET client_min_messages = warning")
    assert run(command).splitlines()[1:] == rows


@pytest.mark.parametrize(
    ("line", "name"),
    [("\\c Shop;", "Shop"), ('\\connect "a b" ada', "a b"), ("\\c", "minidb"),
     ("""\\connect -reuse-previous=on "dbname='a b'" """, "a b")],
)  # fmt: skip
def test_connect(run, line, name):
    run('CREATE DATABASE "Shop"; CREATE DATABASE "a b"')
    assert run(f"{line}\nSELECT current_database() AS name") == f"name\n{name}\n"


def test_connecting_starts_a_new_session_and_leaves_the_old_database(run):
    run("CREATE DATABASE other; SET TIME ZONE 'Asia/Tokyo'; BEGIN; CREATE TABLE t ()")
    assert "3D000" in run("\\c nowhere")
    assert run("SELECT count(*) FROM t") == "count\n0\n"
    assert run("\\c other\nSHOW timezone") == "WARNING: rolling back a BEGIN that had no COMMIT\nTimeZone\nUTC\n"
    assert run("\\c minidb\nDROP DATABASE other;\\d") == "Schema,Name,Type\n"


def test_restrict_refuses_commands_until_its_key_or_the_end_of_the_file(run):
    assert run("\\restrict k\nSELECT 1 AS a;\n\\unrestrict k\n\\echo free") == "a\n1\nfree\n"
    assert run("\\restrict k\n\\echo never").startswith("main.sql:2: ERROR 42501")
    assert "wrong key" in run("\\restrict k\n\\unrestrict other")
    assert run("\\echo free") == "free\n"


@pytest.mark.parametrize(
    ("line", "state"),
    [("\\", "42601"), ("\\y", "42601"), ("\\i", "42601"), ("\\q now", "42601"), ("\\timing maybe", "22P02"),
     ("\\i nowhere", "58P01"), ("\\copy", "42601"), ("\\copy t from", "42601"), ('\\d "', "42602"),
     ("\\c nowhere", "3D000"), ("\\unrestrict key", "22023"), ("\\encoding LATIN1", "0A000")],
)  # fmt: skip
def test_bad_commands(run, line, state):
    assert run(line).startswith(f"main.sql:1: ERROR {state}")


def test_timing_and_echo(run):
    lines = run("\\timing\nBEGIN;\n\\timing off\nCOMMIT;\n\\echo  'a  b' [bold]c;").splitlines()
    assert lines[1].startswith("Time: ")
    assert [lines[0], *lines[2:]] == ["Timing is on.", "Timing is off.", "a  b [bold]c;"]


def test_includes_nest_and_quit_ends_only_its_own_script(run):
    Path("outer one.sql").write_text("\\i inner.sql\n\\i inner.sql\n\\echo outer")
    Path("inner.sql").write_text("\\echo inner\n\\q\n\\echo never")
    assert run("\\i 'outer one.sql'\n\\echo main") == "inner\ninner\nouter\nmain\n"


def test_a_loop_of_includes_is_reported_once_and_stops_everything(run):
    Path("a.sql").write_text("\\i b.sql\n\\echo never")
    Path("b.sql").write_text("\n\\i ./a.sql")
    assert run("\\i a.sql\n\\echo never") == 'b.sql:2: ERROR 54001: script "./a.sql" includes itself\n'


@pytest.mark.parametrize("name", ["out.csv", "'out.csv'", '"out.csv"', "./out.csv"])
def test_copy_out_and_back(run, name):
    run(f"\\copy (SELECT ') to x' FROM generate_series(1, 2)) to {name} with (format csv, header);")
    assert Path("out.csv").read_text() == "?column?\n) to x\n) to x\n"
    run(f'CREATE TABLE "from x" (a text);\n\\COPY "from x"(a) FROM {name} csv header')
    assert run('\\copy "from x" to stdout') == ") to x\n) to x\n"


@pytest.mark.parametrize("line", ["\\copy (SELECT nmae) to it's.csv", "\\copy (SELECT 1) to it's.csv csv nmae"])
def test_copy_errors_point_at_what_was_typed(run, line):
    _, quoted, carets, *_ = run(line).splitlines()
    assert quoted == "LINE 1: " + line
    assert quoted[carets.index("^") : len(carets)] == "nmae"


def test_a_failed_copy_keeps_the_old_file(run):
    Path("out").write_text("precious")
    assert "22012" in run("\\copy (SELECT 1 / (40000 - n) FROM generate_series(1, 40000) n) to out")
    assert Path("out").read_text() == "precious"


def test_every_suggestion_of_the_demo_shows_what_it_promises(run):
    for name in demo.SCRIPTS:
        assert run(Path(demo.__file__).with_name(name).read_text("utf-8")) == ""
    printed = [run(suggestion, csv=False) for suggestion in demo.SUGGESTIONS.values()]
    assert not [text for text in printed if "ERROR" in text]
    tables, words, pictures, parallel, copies = printed
    assert "enrolment_pkey" in tables
    assert "hardness >= 7" in pictures
    assert "talc" in pictures
    assert "Workers Launched: 2" in parallel
    assert words.index("zink") < words.index("åska") < words.index("älv")
    on, off = map(int, re.findall(r"Bytes Copied On The Way: (\d+)", copies))
    assert on == 0 < off


def test_expanded_rows(run):
    printed = run("\\x\nSELECT 1 AS a, E'two\\nlines' AS long, NULL AS c", csv=False)
    assert printed.splitlines()[1:] == [
        *["-[ RECORD 1 ]-", " a    | 1", " long | two  +", "      | lines", " c    | NULL", "(1 row)", ""]
    ]
