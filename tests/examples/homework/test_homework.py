"""The marker of SQL homework, on a small assignment of its own."""

import csv
import json
import multiprocessing
import os
import signal
from contextlib import closing

import pytest

import minidb
from examples.homework import sandbox as sandbox_module
from examples.homework.__main__ import main
from examples.homework.assignment import HomeworkError, read_assignment
from examples.homework.marking import FAILS_ON_HIDDEN_DATA, Marker
from examples.homework.sandbox import QUERY, RESULT, VIEW, WRITE, AnswerError, Limits, Sandbox

SETUP = """\
CREATE TABLE pet (id serial, name text, age integer);
INSERT INTO pet (name, age) VALUES ('Rex', 9), ('Zoë', 2), ('Tom', 2), ('Tom', NULL);
"""
ASSIGNMENT = f"""{SETUP}
-- Question 1 (2.5 points): Give the name of each pet
-- that is not Zoë.

-- a private note
SELECT name FROM pet WHERE name <> 'Zoë';

-- Question 2: Give the average age.
SELECT avg(age) FROM pet;

-- Question 3: Give each name and age, the youngest first.
SELECT name, age FROM pet ORDER BY age;

-- Question 4: Add Kit, who is 1.
INSERT INTO pet (name, age) VALUES ('Kit', 1);

-- Question 5: Make a view old (name) of the pets over 5.
CREATE VIEW old AS SELECT name FROM pet WHERE age > 5;

-- Hidden data
INSERT INTO pet (name, age) VALUES ('Secret', 5);

-- Hidden data 2, with no pets
DELETE FROM pet;
"""
CLEAN = """\
-- Question 1
SELECT name
FROM pet WHERE name != 'Zoë';
-- Question 2
SELECT avg(age) FROM pet;
"""
ENDLESS = "SELECT count(*) FROM generate_series(1, 1000000000000)"
LIMITS = Limits(seconds=60, megabytes=16)


@pytest.fixture(scope="module")
def sandbox():
    with closing(Sandbox(LIMITS)) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    path = tmp_path_factory.mktemp("homework") / "pets.sql"
    path.write_text(ASSIGNMENT, "utf-8")
    return path


@pytest.fixture(scope="module")
def marker(assignment, sandbox):
    return Marker(read_assignment(assignment), sandbox)


@pytest.fixture
def mark(marker, tmp_path):
    def mark(content):
        (tmp_path / "ada.sql").write_bytes(content.encode() if isinstance(content, str) else content)
        return marker.mark(tmp_path / "ada.sql")

    return mark


@pytest.fixture
def feedback(mark):
    def feedback(number, answer):
        result = mark(f"-- Question {number}\n{answer}")[number - 1]
        assert result.score == (0 if result.output else result.max_score)
        return result.output

    return feedback


@pytest.fixture
def marker_for(sandbox, tmp_path):
    def marker_for(questions):
        (tmp_path / "other.sql").write_text(SETUP + questions, "utf-8")
        return Marker(read_assignment(tmp_path / "other.sql"), sandbox)

    return marker_for


# What is right


@pytest.mark.parametrize(
    ("number", "answer"),
    [
        (1, "SELECT name::char(9) AS other FROM pet WHERE name <> 'Zoë' ORDER BY id DESC"),
        (2, "SELECT sum(age)::float8 / count(age) FROM pet"),
        (2, "SELECT round(avg(age), 8) FROM pet;;"),
        (3, "SELECT name, age * 1.00 FROM pet ORDER BY age, name"),
        (3, "SELECT name, age FROM pet ORDER BY age, name DESC"),
        (4, "WITH new AS (SELECT 1 AS age) INSERT INTO pet (age, name) SELECT age, 'Kit' FROM new RETURNING id"),
        (5, "CREATE OR REPLACE VIEW old (name) AS SELECT name AS n FROM pet WHERE age >= 6"),
    ],
)
def test_an_answer_may_differ_in_what_was_not_asked(feedback, number, answer):
    assert feedback(number, answer) == ""


@pytest.mark.parametrize(
    ("number", "answer", "message"),
    [
        (1, "SELECT DISTINCT name FROM pet", "Rows missing from the result: 1\n  ('Tom')\nExtra rows in the result: 1"),
        (1, "SELECT name, age FROM pet", "columns in the result should be 1, but is 2"),
        (1, "SELECT nmae FROM pet", "LINE 2: SELECT nmae FROM pet"),
        (1, "SELECT 'pet'::regclass", "Extra rows in the result: 1"),
        (1, "SELECT generate_series(1, 1000)::text", "Extra rows in the result: 1000"),
        (2, "SELECT round(avg(age), 2) FROM pet", "(4.333333)\nExtra rows in the result: 1\n  (4.33)"),
        (3, "SELECT name, age FROM pet ORDER BY age NULLS FIRST", "their order is not"),
        (3, "SELECT name, coalesce(age::text, 'NULL') FROM pet ORDER BY age", "  ('Tom', 'NULL')"),
        (4, "INSERT INTO pet (name) VALUES ('Kit')", "Rows missing from pet: 1\n  (5, 'Kit', 1)"),
        (4, "SELECT 1", "asks for an INSERT, UPDATE or DELETE"),
        (5, "CREATE VIEW older AS SELECT 1", "no view named old"),
        (5, "CREATE VIEW old AS SELECT name AS n FROM pet WHERE age > 5", "should be named name"),
    ],
)
def test_a_wrong_answer_is_told_why(feedback, number, answer, message):
    assert message in feedback(number, answer)


@pytest.mark.parametrize(
    ("number", "answer"),
    [
        (1, "VALUES ('Rex'), ('Tom'), ('Tom')"),
        (1, "SELECT CASE WHEN id > 4 THEN name::int::text ELSE name END FROM pet WHERE name <> 'Zoë'"),
        (2, "SELECT coalesce(avg(age), 0) FROM pet"),
        (5, "CREATE VIEW old AS SELECT name FROM pet WHERE age >= 5"),
    ],
)
def test_a_failure_on_hidden_data_says_nothing_about_that_data(feedback, number, answer):
    assert feedback(number, answer) == FAILS_ON_HIDDEN_DATA


def test_feedback_is_short_and_harmless(feedback):
    message = feedback(1, "SELECT (chr(27) || repeat(repeat('x', 300) || chr(10), 300))::int")
    assert "22P02" in message and "\x1b" not in message and len(message) < 10_000


# The instructor's file


def test_the_instructors_own_file_gets_full_marks(marker, assignment):
    assert [each.score for each in marker.mark(assignment)] == [2.5, 1, 1, 1, 1]


def test_the_handout_is_a_script_with_the_questions_and_no_secrets(marker, mark):
    handout = marker.handout()
    assert "-- Question 1 (2.5 points): Give the name of each pet\n-- that is not Zoë.\n" in handout
    assert handout.count("The order of the rows counts") == 1
    assert not [secret for secret in ("SELECT", "Secret", "private", "'Kit'", "DELETE") if secret in handout]
    with closing(minidb.connect()) as db:
        assert db.execute(handout + "SELECT count(*) FROM pet").fetchall() == [(4,)]
    assert all("no answer" in each.output for each in mark(handout))


@pytest.mark.parametrize(
    ("questions", "message"),
    [
        ("SELECT 1;", "has no line such as"),
        ("-- Qestion 1\nSELECT 1;\n-- Question 2\nSELECT 2;", 'line 5 .* should be "-- Question 1"'),
        ("-- Hidden data\n-- Question 1\nSELECT 1;", "must follow the last question"),
        ("-- Question 1\nSELECT 1;\n-- Hiden data\nDELETE FROM pet;", "one statement, but this has 2"),
        ("-- Question 1 (two points)\nSELECT 1;", "should give its points"),
        ("-- Question 1\nSELEC 1;", "LINE 4: SELEC"),
        ("-- Question 1\nDROP TABLE pet;", "must be a query"),
        ("-- Question 1\nSELECT random();", "other rows each time"),
        ("-- Question 1\nSELECT name FROM pet ORDER BY age LIMIT 1;", "rows that tie"),
        ("-- Question 1\nSELECT name FROM pet LIMIT 1;", "rows that tie"),
        ("-- Question 1\nSELECT 1;\n-- Hidden data\nDELETE FROM cat;", "(?s)hidden data set 1.*LINE 6"),
    ],
)
def test_a_mistake_in_the_assignment_is_refused(marker_for, questions, message):
    with pytest.raises(HomeworkError, match=message):
        marker_for(questions)


def test_a_reference_may_keep_all_its_ties(marker_for, tmp_path):
    marker = marker_for("-- Question 1\nSELECT name FROM pet ORDER BY age FETCH FIRST 1 ROW WITH TIES")
    for order in "ASC", "DESC":
        (tmp_path / "ada.sql").write_text(f"-- Q1\nSELECT name FROM pet WHERE age = 2 ORDER BY name {order}")
        assert marker.mark(tmp_path / "ada.sql")[0].score == 1


# Students' files


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 2),
        CLEAN.replace(";", "").rstrip(),
        CLEAN.replace("-- Question ", "  --q"),
        CLEAN.replace("Question ", "QUESTION\xa0"),
        CLEAN.replace("FROM pet WHERE", "-- Question 2 was easier\nFROM pet WHERE"),
        "-- Question 2\nSELECT avg(age) FROM pet\n-- Question 1.\n\n" + CLEAN + "-- Question 3\n/* no idea */ ;",
        CLEAN.replace("SELECT", "-- Hidden data: it may have NULLs\nSELECT"),
        "DROP TABLE pet; SELECT 'never closed\n" + CLEAN,
    ],
    ids=range(11),
)
def test_a_file_gets_the_same_marks_however_it_was_saved(mark, content):
    assert [each.score for each in mark(content)] == [2.5, 1, 0, 0, 0]


@pytest.mark.parametrize(
    ("content", "message", "other_score"),
    [
        (CLEAN.replace("'Zoë'", "'Zoë"), "unterminated quoted string", 1),
        (CLEAN.replace("SELECT name", "/* SELECT name"), "unterminated /* comment", 1),
        (CLEAN + "-- Question 1\nSELECT 1", "lines 1, 6", 1),
        (CLEAN.replace("'Zoë'", "'Zoë'" + " AND true" * 5000), "longer than 20,000", 1),
        (CLEAN.replace("-- Question 2", "-- 2"), 'check the "-- Question" line', 0),
        (CLEAN.encode("cp1252"), "Save the script as UTF-8", 0),
        (CLEAN + " " * 2**21, "larger than", 0),
        ("SELECT 1", "has no line such as", 0),
    ],
    ids=range(8),
)
def test_a_file_that_is_unclear_is_told_the_cause(mark, content, message, other_score):
    first, second, *_ = mark(content)
    assert message in first.output
    assert (first.score, second.score) == (0, other_score)


def test_a_link_to_the_references_is_not_followed(marker, assignment, tmp_path):
    (tmp_path / "ada.sql").symlink_to(assignment)
    for submission in tmp_path, tmp_path / "ada.sql":
        assert all("is a link" in each.output for each in marker.mark(submission))


# The guards


@pytest.mark.parametrize(
    ("kind", "answer", "message"),
    [
        (QUERY, "SET statement_timeout = 0", "asks for a query"),
        (QUERY, "RESET ROLE", "asks for a query"),
        (WRITE, "COMMIT", "asks for an INSERT"),
        (WRITE, "DO $$ BEGIN DELETE FROM pet; END $$", "asks for an INSERT"),
        (VIEW, "CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1'", "asks for a CREATE VIEW"),
        (QUERY, "SELECT 1; SELECT 2", "one statement"),
        (QUERY, "SELECT set_config('statement_timeout', '0', false)", "may not change settings"),
        (QUERY, "SELECT set_config('max_query_memory', '1GB', true)", "may not change settings"),
        (QUERY, "SELECT set_config('session_authorization', 'minidb', false)", "may not change settings"),
        (VIEW, "CREATE VIEW v AS SELECT set_config('role', 'none', false)", "may not change settings"),
        (QUERY, "WITH gone AS (DELETE FROM pet RETURNING 1) SELECT * FROM gone", "42501|25006"),
        (QUERY, "SELECT nextval('pet_id_seq')", "42501|25006"),
        (WRITE, "UPDATE pet SET age = setval('pet_id_seq', 50)", "42501"),
        (QUERY, "SELECT count(DISTINCT i) FROM generate_series(1, 1000000000000) g(i)", "53200"),
        (QUERY, "SELECT repeat('x', 100000000)", "53200"),
        (QUERY, "SELECT generate_series(1, 1000000000000)", "more than 16 MB"),
        (WRITE, "INSERT INTO pet SELECT i, repeat('x', 200), i FROM generate_series(1, 2000000000) g(i)", "53200"),
    ],
)
def test_an_answer_cannot_escape_or_affect_the_next(sandbox, kind, answer, message):
    with pytest.raises(AnswerError, match=message):
        sandbox.run((SETUP,), answer, kind)
    assert sandbox.run((SETUP,), "SELECT count(*) FROM pet", QUERY)[RESULT].rows == [("4",)]


def test_a_write_leaves_nothing_behind_not_even_in_a_sequence(sandbox):
    assert sandbox.run((SETUP,), "DELETE FROM pet", WRITE)["pet"].rows == []
    for _ in range(2):
        rows = sandbox.run((SETUP,), "INSERT INTO pet DEFAULT VALUES", WRITE)["pet"].rows
        assert sorted(row[0] for row in rows) == ["1", "2", "3", "4", "5"]


def test_a_query_cannot_write_through_a_function_of_the_instructor(sandbox):
    function = "CREATE FUNCTION f() RETURNS bigint SECURITY DEFINER LANGUAGE sql AS $$SELECT nextval('pet_id_seq')$$"
    with pytest.raises(AnswerError, match="25006"):
        sandbox.run((SETUP, function), "SELECT f()", QUERY)


def test_a_view_is_read_by_the_role_and_not_by_the_administrator(sandbox):
    outcome = sandbox.run((SETUP,), "CREATE VIEW v AS SELECT current_user AS a, session_user AS b", VIEW)
    assert outcome["v"].rows == [("homework_writer", "homework_writer")]


def test_an_answer_cannot_touch_files(feedback, assignment, tmp_path):
    assert "asks for a query" in feedback(1, f"COPY pet TO '{tmp_path / 'out'}'")
    assert "asks for an INSERT" in feedback(4, f"COPY pet (name) FROM '{assignment}'")
    assert feedback(1, f"SELECT pg_read_file('{assignment}')").startswith("ERROR")
    assert not (tmp_path / "out").exists()


def test_an_answer_sees_no_statement_but_its_own(marker, sandbox):
    data = marker.keys[0].visible.data
    sandbox.run(data, marker.keys[0].question.reference, QUERY)
    answer = "SELECT query FROM pg_stat_activity UNION ALL SELECT statement FROM pg_prepared_statements"
    assert sandbox.run(data, answer, QUERY)[RESULT].rows == [(answer,)]


@pytest.mark.slow
def test_an_endless_answer_is_stopped():
    with closing(Sandbox(Limits(seconds=0.2))) as sandbox:
        for kind, answer in (QUERY, ENDLESS), (QUERY, "SELECT pg_sleep(1000)"), (VIEW, f"CREATE VIEW v AS {ENDLESS}"):
            with pytest.raises(AnswerError, match="statement timeout"):
                sandbox.run((SETUP,), answer, kind)


@pytest.mark.slow
def test_a_process_that_dies_or_hangs_is_replaced(monkeypatch):
    others = set(multiprocessing.active_children())
    with closing(Sandbox(LIMITS)) as sandbox:
        sandbox.run((SETUP,), "SELECT 1", QUERY)
        (child,) = set(multiprocessing.active_children()) - others
        os.kill(child.pid, signal.SIGTERM)
        with pytest.raises(AnswerError, match="ended the process"):
            sandbox.run((SETUP,), ENDLESS, QUERY)
        with monkeypatch.context() as patch, pytest.raises(AnswerError, match="ran out of time"):
            patch.setattr(sandbox_module, "GRACE_SECONDS", 0.1 - LIMITS.seconds)  # as if the engine missed its timeout
            sandbox.run((SETUP,), ENDLESS, QUERY)
        assert sandbox.run((SETUP,), "SELECT 1", QUERY)[RESULT].rows == [("1",)]


# The commands


def test_a_class_is_marked_whatever_is_handed_in(assignment, tmp_path):
    folder, output = tmp_path / "class", tmp_path / "class" / "results"
    (folder / "bob/work").mkdir(parents=True)
    (folder / "empty").mkdir()
    (folder / "bob/work/Answers.SQL").write_text(CLEAN, "utf-16")
    (folder / "=1+1.sql").write_text(CLEAN.replace("avg", "max"), "utf-8")
    (folder / "marks.csv").write_bytes(bytes(range(256)))
    (folder / ".DS_Store").touch()
    main(["mark", str(assignment), str(folder), "--output", str(output)])
    rows = list(csv.reader((output / "marks.csv").read_text("utf-8-sig").splitlines()))
    assert rows[0][3:5] == ["1 Give the name of each pet", "2 Give the average age."]
    assert [row[:5] for row in rows[1:]] == [
        ["'=1+1.sql", "2.5", "6.5", "2.5", "0"],
        ["bob", "3.5", "6.5", "2.5", "1"],
        ["empty", "0", "6.5", "0", "0"],
        ["marks.csv", "0", "6.5", "0", "0"],
    ]
    assert json.loads((output / "students/bob/results.json").read_text())["score"] == 3.5


@pytest.mark.slow
def test_one_student_is_marked_as_on_gradescope(assignment, tmp_path, capsys):
    (tmp_path / "any name.sql").write_text(CLEAN, "utf-8")
    main(["mark", str(assignment), str(tmp_path), "--single", "--output", str(tmp_path / "results")])
    results = json.loads((tmp_path / "results/results.json").read_text())
    assert [test["score"] for test in results["tests"]] == [2.5, 1, 0, 0, 0]
    assert "Score: 3.5/6.5" in capsys.readouterr().out


@pytest.mark.slow
def test_the_handout_warns_of_constants_and_replaces_no_file(tmp_path, capsys):
    source = tmp_path / "pets.sql"
    source.write_text(text := SETUP + "-- Question 1\nSELECT name FROM pet", "utf-8")
    main(["handout", str(source), str(tmp_path / "handout.sql")])
    assert "question 1, so constants pass" in capsys.readouterr().out
    assert "-- Question 1" in (tmp_path / "handout.sql").read_text("utf-8")
    with pytest.raises(SystemExit, match="exists"):
        main(["handout", str(source), str(source)])
    assert source.read_text("utf-8") == text
