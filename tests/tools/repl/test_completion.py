import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from minidb.tools.repl.completion import SqlCompleter

SCHEMA = """
    CREATE TABLE student (name text PRIMARY KEY, "Year" int, "na\x1b[2J" int); CREATE TABLE staff (nation text);
    CREATE SCHEMA shop; CREATE TABLE shop.stock (n int)
"""


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("sele|", ["select"]),
        ("SELE|", ["SELECT"]),
        ("\\sor|", ["\\sortkey"]),
        ("SELECT * FROM st|", ["staff", "student"]),
        ("SELECT * FROM shop.|", ["stock"]),
        ("SELECT nam| FROM student", ["name", "names"]),
        ("SELECT natio| FROM student", ["national"]),
        ("SELECT s.| FROM staff, student AS s", ['"Year"', "name"]),
        ("SELECT staff.n| FROM staff", ["nation"]),
        ('UPDATE student SET "Y|', ['"Year"']),
        ("\\index |", ["student_pkey"]),
        ("\\compare enable_ze|", ["enable_zero_copy"]),
        ("SELECT 'sele|", []),
        ("SELECT 1 -- sele|", []),
    ],
)
def test_completions(db, text, offered):
    db.execute(SCHEMA)
    assert [completion.text for completion in complete(db, text)] == offered


def test_a_column_that_is_also_a_keyword_is_shown_as_a_column(db):
    db.execute(SCHEMA)
    assert complete(db, "SELECT nam| FROM student")[0].display_meta_text == "column"


def test_a_command_that_takes_a_file_is_offered_files(db, tmp_path):
    for name in "grades.csv", "gr\x1b[2J", "other.csv":
        (tmp_path / name).touch()
    assert [completion.text for completion in complete(db, f"\\import {tmp_path}/gr|")] == ["ades.csv"]


def complete(db, text):
    document = Document(text.replace("|", ""), text.index("|"))
    return list(SqlCompleter(lambda: db._session).get_completions(document, CompleteEvent()))
