"""The thirty questions. This file gives answers away, so its folder is left out of starters and of the sdist."""

from collections import Counter
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest

import examples.homework
from examples.homework.assignment import read_assignment
from examples.homework.marking import FAILS_ON_HIDDEN_DATA, Marker
from examples.homework.sandbox import QUERY, RESULT, Limits, Sandbox
from examples.labs.working_copy import REBUILDS, start

pytestmark = pytest.mark.slow
FILE = Path(examples.homework.__file__).parent / "solutions/university.sql"

MISTAKES = [
    # The question, a piece of its reference answer, and what a student might write in its place
    (1, ">= 4", "= 4"),
    (2, "major IN ('MATH', 'PHYS')", "major = 'MATH' OR major = 'PHYS'"),
    (3, "ILIKE '%data%'", "LIKE '%Data%'"),
    (3, "'%data%'", "'data%'"),
    (3, "SELECT", "SELECT DISTINCT"),
    (4, "'2019-12-31'", "'2020-01-01'"),
    (4, "BETWEEN '2010-01-01' AND", "> '2010-01-01' AND hired <="),
    (4, " DESC", ""),
    (5, " AND room IS NOT NULL", ""),
    (5, "= 2025", ">= 2025"),
    (6, "IS DISTINCT FROM", "<>"),
    (7, "WHERE salary IS NOT NULL", ""),
    (7, ", id", ", id DESC"),
    (8, "JOIN", "LEFT JOIN"),
    (8, "SELECT", "SELECT DISTINCT"),
    (9, "< 50", "<= 50"),
    (9, "e.grade <", "coalesce(e.grade, 0) <"),
    (10, " > ", " >= "),
    (11, "LEFT JOIN", "JOIN"),
    (12, "DISTINCT ", ""),
    (12, "count(grade)", "count(nullif(grade, 0))"),
    (13, "avg(salary)", "avg(coalesce(salary, 0))"),
    (13, "GROUP BY", "WHERE salary IS NOT NULL GROUP BY"),
    (13, "avg(salary)", "sum(salary) / count(salary)"),
    (14, "count(s.id)", "count(*)"),
    (14, "LEFT JOIN", "JOIN"),
    (15, " > ", " >= "),
    (15, "0.75", "3 / 4"),
    (15, "count(*)", "count(grade)"),
    (16, "AND x.year", "WHERE x.year"),
    (
        17,
        "NOT EXISTS (SELECT 1 FROM student s WHERE s.advisor_id = i.id)",
        "id NOT IN (SELECT advisor_id FROM student)",
    ),
    (18, "salary >", "salary >="),
    (18, " WHERE department = i.department", ""),
    (19, "WHERE budget = (SELECT max(budget) FROM department)", "ORDER BY budget DESC NULLS LAST LIMIT 1"),
    (20, " AND e.grade >= 50", ""),
    (20, ">= 50", "> 50"),
    (21, "UNION ALL", "UNION"),
    (22, "INTERSECT", "UNION"),
    (22, "year = 2023", "year = 2023 AND term = 'spring'"),
    (23, "UNION", "UNION ALL"),
    (23, "JOIN needed n ON p.course = n.code", "JOIN needed n ON p.course = n.code AND n.code > 'CS2'"),
    (24, "l.id\n", "l.id AND l.level < 3\n"),
    (25, "rank()", "dense_rank()"),
    (25, "rank()", "row_number()"),
    (26, "OVER (ORDER BY start_year)", "OVER ()"),
    (27, " AND id NOT IN (SELECT student_id FROM enrolment WHERE section_id = 28)", ""),
    (27, " WHERE section_id = 28", ""),
    (28, "salary + 2000", "coalesce(salary, 0) + 2000"),
    (28, " AND term = 'autumn'", ""),
    (29, "FROM enrolment", "FROM enrolment WHERE grade IS NOT NULL"),
    (29, "NOT IN (SELECT student_id FROM enrolment)", "IN (116, 124, 127, 128, 130)"),
    (30, "DISTINCT ", ""),
    (30, "sum(c.credits)", "sum(DISTINCT c.credits)"),
    (30, "coalesce(sum(c.credits), 0)", "sum(c.credits)"),
]
OTHER_RIGHT_ANSWERS = {
    4: "SELECT name, hired FROM instructor WHERE extract(year FROM hired) BETWEEN 2010 AND 2019 ORDER BY 2 DESC, 1",
    14: "SELECT code, (SELECT count(*) FROM student WHERE major = code) n FROM department ORDER BY n DESC, code DESC",
    17: "SELECT i.id, i.name FROM instructor i LEFT JOIN student s ON advisor_id = i.id WHERE s.id IS NULL",
    20: """SELECT s.id, s.name FROM student s, enrolment, section x, course c
        WHERE s.id = student_id AND x.id = section_id AND code = x.course AND department = 'MATH' AND grade > 49
        GROUP BY s.id HAVING count(DISTINCT code) = (SELECT count(*) FROM course WHERE department = 'MATH')""",
    27: "INSERT INTO enrolment SELECT id, 28, NULL FROM student WHERE major = 'HIST' ON CONFLICT DO NOTHING",
    28: """UPDATE instructor i SET salary = 2000 + salary FROM section x
        WHERE instructor_id = i.id AND (year, term) = (2025, 'autumn')""",
}


@pytest.fixture(scope="module")
def marker():
    with closing(Sandbox(Limits(seconds=60))) as sandbox:
        yield Marker(read_assignment(FILE), sandbox)


@pytest.fixture
def feedback(marker, tmp_path):
    def feedback(number, answer):
        (tmp_path / "ada.sql").write_text(f"-- Question {number}\n{answer}", "utf-8")
        return marker.mark(tmp_path / "ada.sql")[number - 1].output

    return feedback


def code_of(key):
    return key.question.reference.split(key.question.wording)[1]


def as_text(value):
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    return None if value is None else str(value)


@pytest.mark.parametrize("data_set", [0, 1], ids=["visible", "hidden"])
def test_postgresql_gives_the_same_rows_for_every_reference(marker, postgres, data_set):
    assert len(marker.keys) == 30
    for script in (marker.assignment.setup, *marker.assignment.hidden[:data_set]):
        postgres.execute(script)
    for key in marker.keys:
        expected = [key.visible, *key.hidden][data_set]
        with postgres.transaction(force_rollback=True):
            cursor = postgres.execute(key.question.reference)
            for name, (_, rows) in expected.outcome.items():
                found = cursor if name == RESULT else postgres.execute(f"SELECT * FROM {name}")
                theirs = [tuple(map(as_text, row)) for row in found]
                assert rows and len(theirs) == len(rows), key.question.number
                for run in expected.ties or [slice(None)]:
                    assert Counter(theirs[run]) == Counter(rows[run]), key.question.number


def test_constants_fail_every_query(marker, feedback):
    def literal(text):
        return "NULL" if text is None else "'" + text.replace("'", "''") + "'"

    for key in marker.keys:
        if key.kind == QUERY:
            rows = (f"({', '.join(map(literal, row))})" for row in key.visible.outcome[RESULT].rows)
            assert feedback(key.question.number, f"VALUES {', '.join(rows)}") == FAILS_ON_HIDDEN_DATA


@pytest.mark.parametrize(("number", "right", "wrong"), MISTAKES)
def test_a_usual_mistake_fails(marker, feedback, number, right, wrong):
    message = feedback(number, code_of(marker.keys[number - 1]).replace(right, wrong))
    assert message.startswith((FAILS_ON_HIDDEN_DATA, "Rows missing", "Extra rows", "The rows are right"))


@pytest.mark.parametrize("number", OTHER_RIGHT_ANSWERS)
def test_another_right_answer_passes(feedback, number):
    assert feedback(number, OTHER_RIGHT_ANSWERS[number]) == ""


def test_neither_the_handout_nor_a_starter_has_a_reference(marker, tmp_path):
    start(REBUILDS[0], tmp_path)
    files = [path for path in tmp_path.rglob("*.*") if "homework" in str(path.relative_to(tmp_path))]
    assert tmp_path / "examples/homework/marking.py" in files
    public = marker.handout() + "".join(path.read_text("utf-8") for path in files)
    secrets = [code_of(key).strip() for key in marker.keys] + ["Beatrix Oduya", "OTHER_RIGHT_ANSWERS"]
    assert [secret for secret in secrets if secret in public] == []
