r"""Help, hints, listings, `\e`, `\x auto` and `\export`."""

import csv
import sys
from pathlib import Path

import pytest

from minidb.tools import demo
from minidb.tools.repl import output
from minidb.tools.repl.sql_help import topics


def test_every_example_of_the_help_runs_and_fits_a_screen(run):
    run(Path(demo.__file__).with_name("university.sql").read_text("utf-8"))
    for name in topics():
        printed = run(f"\\h {name.lower()}")
        assert printed.startswith(name + "\n")
        assert max(map(len, printed.splitlines())) <= 80
        example = printed.partition("Example:")[2]
        assert name.split()[-1] in example
        assert "ERROR" not in run(example), name


def test_help_lists_guesses_and_ignores_the_rest_of_a_statement(run):
    assert "CREATE TABLE, CREATE TRIGGER, CREATE TYPE" in run("\\h create t")
    assert "SELECT" in run("\\h")
    assert run("\\h drop table t;") == run("\\h dro")
    assert 'Did you mean "SELECT"?' in run("\\h selcet")


@pytest.mark.parametrize(
    ("sql", "hint"),
    [
        ("show tables;", "Type \\dt to list the tables."),
        ("DESCRIBE t;", "Type \\d t to see its columns."),
        ("use school", "Type \\c school to go to that database."),
        ('SELECT * FROM t WHERE name = "O\'Dwyer"', "Double quotes are for names. For a string, write 'O''Dwyer'."),
        ('SELECT "nme" FROM t', """Did you mean "name"? Double quotes are for names. For a string, write 'nme'."""),
        ("SELECT nme FROM t", 'Did you mean "name"?'),
    ],
)
def test_habits_from_other_systems_get_a_hint(run, sql, hint):
    assert run(f"CREATE TABLE t (name text);\n{sql}").endswith(f"HINT: {hint}\n")


def test_listings_of_functions_roles_and_comments(run):
    run("""
        CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql AS 'SELECT n * 2';
        CREATE ROLE staff; CREATE ROLE ada LOGIN; GRANT staff TO ada;
        CREATE TABLE "It's" (a int, b int); COMMENT ON TABLE "It's" IS 'whole'; COMMENT ON COLUMN "It's".b IS 'part';
    """)
    assert run("\\df").splitlines()[1:] == ["public,twice,integer,n integer,function"]
    assert run("\\du").splitlines()[1:] == ["ada,f,t,staff", 'minidb,t,t,""', 'staff,f,f,""']
    listing = "Schema,Name,Type,Owner,Size,Description\npublic,It's,table,minidb,0 bytes,whole\n"
    assert run("\\d+") == listing
    assert run('\\d+ "It\'s"') == run('\\d "It\'s"') + listing + "Column,Description\nb,part\n"


def test_the_listing_of_enums_and_domains(run):
    run("""CREATE TYPE mood AS ENUM ('sad', 'happy'); ALTER TYPE mood ADD VALUE 'ok' BEFORE 'happy';
           CREATE DOMAIN age AS int NOT NULL DEFAULT 0 CHECK (VALUE >= 0); CREATE DOMAIN code AS char(3);""")
    assert run("\\dT").splitlines()[1:] == [
        "public,age,domain,integer NOT NULL DEFAULT 0 CHECK (VALUE >= 0)",
        "public,code,domain,character(3)",
        "public,mood,enum,\"'sad', 'ok', 'happy'\"",
    ]
    assert run("\\dD") == run("\\dT")


def test_a_table_is_described_with_its_domains_and_the_fanout_of_its_index(run):
    run("""CREATE SCHEMA other; CREATE DOMAIN other.age AS int; CREATE DOMAIN grade AS char(1);
           CREATE TABLE t (a other.age, g grade); CREATE INDEX i ON t (a) WITH (fanout = 4);""")
    printed = run("\\d t")
    assert [line.split(",")[:2] for line in printed.splitlines()[1:3]] == [["a", "other.age"], ["g", "grade"]]
    assert '"i" INDEX (a) WITH (fanout = 4)' in printed


def test_only_a_wide_table_is_expanded_automatically(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    assert run("\\x auto\nSELECT repeat('x', 38)", csv=False).count("RECORD") == 0
    assert run("\\x auto\nSELECT repeat('x', 39) FROM generate_series(1, 2)", csv=False).count("RECORD") == 2
    assert "(20000 rows)" in run("\\x auto\nSELECT generate_series(1, 20000)", csv=False)


def test_export_keeps_text_as_text_and_csv_does_not(run):
    texts = ["=1+1", "+a", "-b", "@c", "\t=d", " =e", "\uff1df", 'å,"\n', "a=b"]
    run("CREATE TABLE t (text text);" + "".join(f"INSERT INTO t VALUES ('{text}');" for text in texts))
    printed = run("""UPDATE t SET text = text RETURNING text AS "=h", -1.5 AS n, NULL AS nothing;\n\\export out.csv""")
    assert printed.startswith("=h,n,nothing\n=1+1,-1.5,\n")
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=h", "n", "nothing"]
    assert rows == [[text, "-1.5", ""] for text in [*(f"'{text}" for text in texts[:-2]), *texts[-2:]]]
    assert run("CREATE SEQUENCE s; SELECT nextval('s');\n\\export out.csv\nSELECT nextval('s')").endswith("\n2\n")


@pytest.mark.parametrize("sql", ["SELECT generate_series(1, 40000)", "SELECT 1 / (n - 2) FROM generate_series(1, 2) n"])
def test_export_never_writes_a_part_of_a_result_or_an_older_one(run, monkeypatch, sql):
    monkeypatch.setattr(output, "KEPT_BYTES", 100_000)
    assert "no result to export" in run(f"\\set ON_ERROR_STOP off\nSELECT 1; {sql};\n\\export out.csv")
    assert not Path("out.csv").exists()


def test_the_editor_gets_the_last_statement_and_only_a_saved_one_runs(start, tmp_path, run):
    editor = tmp_path / "editor.py"
    editor.write_text(
        "import pathlib, sys\nfile = pathlib.Path(sys.argv[1])\n"
        "if '6 * 6' in (text := file.read_text()): file.write_text(text.replace('6 * 6', '6 * 7'))"
    )
    terminal = start(VISUAL=f"{sys.executable} {editor}")
    terminal.type("SELECT 6 * 6;\r")
    assert " 42\n" in terminal.type("\\e\r")
    assert "nothing was run" in terminal.type("\\e\r")
    assert "only at the prompt" in run("\\e")
