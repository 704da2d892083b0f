"""Scripts and backslash commands, run in this process."""

import io
import re
from contextlib import closing, suppress
from pathlib import Path

import pytest

from minidb.engine.database import Database
from minidb.frontends.repl import demo
from minidb.frontends.repl.commands import COMMANDS
from minidb.frontends.repl.output import Output
from minidb.frontends.repl.script import Script
from minidb.frontends.repl.shell import ReportedError, Shell


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a script, and gives all that it printed."""
    monkeypatch.chdir(tmp_path)
    stream = io.TextIOWrapper(io.BytesIO(), "utf-8")

    def run(text, csv=True):
        stream.seek(0)
        stream.truncate()
        shell.output = Output(stream, stream, csv=csv, shows_tags=not csv)
        with suppress(ReportedError):
            shell.run(Script(text, "main.sql"))
        return stream.buffer.getvalue().decode()

    with closing(Database()) as database:
        shell = Shell(database, Output(stream, stream))
        with closing(shell.session):
            yield run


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
    assert [line.split(",")[0] for line in run("\\dt").splitlines()] == ["Table", "A b", "c"]
    assert run("\\d") == run("\\dt")
    assert 'Did you mean "A b"?' in run("\\d ab")


@pytest.mark.parametrize(
    ("line", "state"),
    [("\\", "42601"), ("\\x", "42601"), ("\\i", "42601"), ("\\q now", "42601"), ("\\timing maybe", "22P02"),
     ("\\i nowhere", "58P01"), ("\\copy", "42601"), ("\\copy t from", "42601"), ('\\d "', "42P01")],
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
    assert run(Path(demo.SCRIPT).read_text("utf-8")) == ""
    printed = [run(suggestion, csv=False) for suggestion in demo.SUGGESTIONS.values()]
    assert not [text for text in printed if "ERROR" in text]
    tables, minerals, parallel, words, copies = printed
    assert "celsius" in tables
    assert "diamond" in minerals
    assert "Workers Launched: 2" in parallel
    for in_order in (["zink", "åska", "älv"], ["cukr", "čaj", "hora", "chléb"]):
        assert sorted(in_order, key=words.index) == in_order
    on, off = map(int, re.findall(r"Bytes Copied On The Way: (\d+)", copies))
    assert on == 0 < off
