"""The sample university has the odd cases that homework questions need."""

import pytest

import minidb

QUESTIONS = {
    "SELECT code FROM department EXCEPT SELECT department FROM instructor": [("GEO",)],
    "SELECT code FROM course WHERE code NOT IN (SELECT course FROM section)": [("PHYS330",)],
    "SELECT id FROM student LEFT JOIN enrolment ON student_id = id WHERE section_id IS NULL AND id > 127": [
        (128,),
        (130,),
    ],
    "SELECT name FROM student GROUP BY name HAVING count(*) > 1": [("Sam Rivera",)],
    "SELECT count(*) FROM instructor WHERE id NOT IN (SELECT advisor_id FROM student)": [(0,)],
    "SELECT i.id FROM instructor i JOIN instructor m ON m.id = i.mentor_id WHERE i.salary > m.salary": [(3,)],
    # Who has retaken a course, and who has taken every course of Computer Science?
    """SELECT count(*) > 1 FROM (SELECT FROM enrolment JOIN section ON id = section_id
       GROUP BY student_id, course HAVING count(*) > 1) AS retaken""": [(True,)],
    """SELECT count(*) BETWEEN 1 AND 5 FROM student s WHERE NOT EXISTS (
           SELECT FROM course c WHERE department = 'CS' AND NOT EXISTS (
               SELECT FROM enrolment JOIN section x ON x.id = section_id
               WHERE student_id = s.id AND x.course = c.code))""": [(True,)],
    """WITH RECURSIVE needed (code) AS (
           VALUES ('CS440') UNION SELECT requires FROM prerequisite JOIN needed ON course = code)
       SELECT string_agg(code, ' ' ORDER BY code) FROM needed""": [("CS101 CS201 CS220 CS340 CS440",)],
    "SELECT id FROM section WHERE seats < (SELECT count(*) FROM enrolment WHERE section_id = id)": [],
}


@pytest.fixture(scope="module")
def demo():
    connection = minidb.connect(demo=True, autocommit=True)
    yield connection
    connection.close()


@pytest.mark.parametrize("sql", QUESTIONS, ids=range(len(QUESTIONS)))
def test_question(demo, sql):
    assert sorted(demo.execute(sql)) == QUESTIONS[sql]


def test_a_database_with_tables_gets_no_demo(tmp_path):
    for demo in (False, True):
        connection = minidb.connect(tmp_path / "own.db", demo=demo, autocommit=True)
        connection.execute("CREATE TABLE IF NOT EXISTS own (a int)")
        assert connection.execute("SELECT to_regclass('student')").fetchall() == [(None,)]
        connection.close()
