-- Thirty questions on a small university.

\i ../../../minidb/tools/demo/university.sql

-- Question 1: Give the code and title of each course of the department CS that is worth at least 4 credits.
SELECT code, title FROM course WHERE department = 'CS' AND credits >= 4;

-- Question 2: Give the id and name of each student who started in 2024 and whose major is MATH or PHYS.
SELECT id, name FROM student WHERE start_year = 2024 AND major IN ('MATH', 'PHYS');

-- Question 3: Give the title of each course whose title contains "data", in any mix of capital and small letters.
SELECT title FROM course WHERE title ILIKE '%data%';

-- Question 4: Give the name and hiring date of each instructor who was hired in the years 2010 to 2019, inclusive.
-- Put the most recently hired first.
SELECT name, hired FROM instructor WHERE hired BETWEEN '2010-01-01' AND '2019-12-31' ORDER BY hired DESC;

-- Question 5: List the rooms that sections used in 2025, each room once. An unknown room is not a room.
SELECT DISTINCT room FROM section WHERE year = 2025 AND room IS NOT NULL;

-- Question 6: Give the id and name of each student who does not major in CS. That includes students with no major.
SELECT id, name FROM student WHERE major IS DISTINCT FROM 'CS';

-- Question 7: Give the name and salary of the three best-paid instructors, highest salary first. Leave out unknown
-- salaries. Among equal salaries, the lower id comes first.
SELECT name, salary FROM instructor WHERE salary IS NOT NULL ORDER BY salary DESC, id LIMIT 3;

-- Question 8: For each student who has an advisor, give the student's name and the advisor's name.
SELECT s.name, i.name FROM student s JOIN instructor i ON i.id = s.advisor_id;

-- Question 9: For each failed enrolment, which is one with a grade below 50, give the student's name, the course's
-- title and the grade.
SELECT s.name, c.title, e.grade
FROM enrolment e
JOIN student s ON s.id = e.student_id
JOIN section x ON x.id = e.section_id
JOIN course c ON c.code = x.course
WHERE e.grade < 50;

-- Question 10: For each instructor who earns more than their own mentor, give their name and the mentor's name.
SELECT i.name, m.name FROM instructor i JOIN instructor m ON m.id = i.mentor_id WHERE i.salary > m.salary;

-- Question 11: For each section of autumn 2025, give its id and its instructor's name. Give the text 'to be announced'
-- if it has no instructor.
SELECT x.id, coalesce(i.name, 'to be announced')
FROM section x LEFT JOIN instructor i ON i.id = x.instructor_id
WHERE x.year = 2025 AND x.term = 'autumn';

-- Question 12: In one row, give the number of enrolments, the number that have a grade, and the number of different
-- students who are enrolled in anything.
SELECT count(*), count(grade), count(DISTINCT student_id) FROM enrolment;

-- Question 13: For each department that has instructors, give its code and their average salary, rounded to two decimal
-- places. Unknown salaries do not count. If all are unknown, the average is NULL.
SELECT department, round(avg(salary), 2) FROM instructor GROUP BY department;

-- Question 14: For every department, give its code and the number of students who major in it, which may be 0. Put the
-- largest number first.
SELECT d.code, count(s.id) FROM department d LEFT JOIN student s ON s.major = d.code GROUP BY d.code ORDER BY 2 DESC;

-- Question 15: For each section in which more than three quarters of the seats are taken, give its id and its number
-- of enrolments.
SELECT x.id, count(*)
FROM section x JOIN enrolment e ON e.section_id = x.id
GROUP BY x.id, x.seats
HAVING count(*) > 0.75 * x.seats;

-- Question 16: For every course, give its code and the number of its sections in 2025, which may be 0.
SELECT c.code, count(x.id) FROM course c LEFT JOIN section x ON x.course = c.code AND x.year = 2025 GROUP BY c.code;

-- Question 17: Give the id and name of each instructor who advises no student.
SELECT id, name FROM instructor i WHERE NOT EXISTS (SELECT 1 FROM student s WHERE s.advisor_id = i.id);

-- Question 18: Give the id and name of each instructor who earns more than the average of the known salaries in their
-- own department.
SELECT id, name FROM instructor i WHERE salary > (SELECT avg(salary) FROM instructor WHERE department = i.department);

-- Question 19: Give the name of the department with the largest budget. If several share it, give them all.
SELECT name FROM department WHERE budget = (SELECT max(budget) FROM department);

-- Question 20: Give the id and name of each student who has passed every course of the department MATH. A grade of 50
-- or more passes. If MATH had no courses, that would be every student.
SELECT id, name FROM student s
WHERE NOT EXISTS (
    SELECT code FROM course WHERE department = 'MATH'
    EXCEPT
    SELECT x.course FROM enrolment e JOIN section x ON x.id = e.section_id WHERE e.student_id = s.id AND e.grade >= 50
);

-- Question 21: List the names of the students and the instructors of the department HIST, in one column, with one row
-- for each person. A student belongs to the department of their major.
SELECT name FROM student WHERE major = 'HIST' UNION ALL SELECT name FROM instructor WHERE department = 'HIST';

-- Question 22: Give the code of each course that has had a section in a spring and a section in an autumn, but that
-- had no section in 2023. Give each code once.
SELECT course FROM section WHERE term = 'spring'
INTERSECT
SELECT course FROM section WHERE term = 'autumn'
EXCEPT
SELECT course FROM section WHERE year = 2023;

-- Question 23: Give the code of each course that CS440 requires, directly or through other courses. Give each code once.
WITH RECURSIVE needed (code) AS (
    SELECT requires FROM prerequisite WHERE course = 'CS440'
    UNION
    SELECT p.requires FROM prerequisite p JOIN needed n ON p.course = n.code
)
SELECT code FROM needed;

-- Question 24: For every instructor, give their id and their level. An instructor with no mentor has level 0. Any other
-- has a level one higher than their mentor's.
WITH RECURSIVE levels (id, level) AS (
    SELECT id, 0 FROM instructor WHERE mentor_id IS NULL
    UNION ALL
    SELECT i.id, l.level + 1 FROM instructor i JOIN levels l ON i.mentor_id = l.id
)
SELECT id, level FROM levels;

-- Question 25: For each instructor whose salary is known, give their department's code, their name, and their rank by
-- salary in that department. The highest salary has rank 1. Equal salaries share a rank and leave a gap, as in 1, 1, 3.
SELECT department, name, rank() OVER (PARTITION BY department ORDER BY salary DESC)
FROM instructor
WHERE salary IS NOT NULL;

-- Question 26: For each year in which students started, give the year, the number who started in it, and the number who
-- had started by its end. Put the earliest year first.
SELECT start_year, count(*), sum(count(*)) OVER (ORDER BY start_year) FROM student GROUP BY start_year ORDER BY 1;

-- Question 27: With one INSERT, enrol in section 28 every student who majors in HIST and is not in that section yet.
-- The new enrolments have no grade.
INSERT INTO enrolment (student_id, section_id)
SELECT id, 28 FROM student
WHERE major = 'HIST' AND id NOT IN (SELECT student_id FROM enrolment WHERE section_id = 28);

-- Question 28: With one UPDATE, add 2000 to the salary of each instructor who teaches a section in autumn 2025. An
-- unknown salary stays unknown.
UPDATE instructor SET salary = salary + 2000
WHERE id IN (SELECT instructor_id FROM section WHERE year = 2025 AND term = 'autumn');

-- Question 29: With one DELETE, remove each student who has no enrolment at all.
DELETE FROM student WHERE id NOT IN (SELECT student_id FROM enrolment);

-- Question 30: Create a view named earned, with the columns student_id and credits. It has a row for every student,
-- with the total credits of the courses that they have passed, which may be 0. A grade of 50 or more passes. A course
-- that was passed twice counts once.
CREATE VIEW earned (student_id, credits) AS
SELECT s.id, coalesce(sum(c.credits), 0)
FROM student s
LEFT JOIN (
    SELECT DISTINCT e.student_id, x.course FROM enrolment e JOIN section x ON x.id = e.section_id WHERE e.grade >= 50
) AS passed ON passed.student_id = s.id
LEFT JOIN course c ON c.code = passed.course
GROUP BY s.id;

-- Hidden data: the cases that the students' data lacks.

-- ART ties with CS for the largest budget, which is no longer the one that students see. Its only salary is unknown.
INSERT INTO department VALUES ('ART', 'Fine Art', NULL, 990000);
UPDATE department SET budget = 990000 WHERE code = 'CS';

-- Hiring dates on each side of both boundaries, equal salaries, a longer chain of mentors, a salary that equals the
-- mentor's, a salary that equals the department's average, and names that other people have too.
INSERT INTO instructor VALUES
    (15, 'Beatrix Oduya', 'CS', 109000, '2009-12-31', 4),
    (14, 'Anselm Roe', 'CS', 109000, '2010-01-01', 15),
    (16, 'Sam Rivera', 'HIST', 88000, '2019-12-31', 14),
    (17, 'Odile Marchetti', 'ART', NULL, '2020-01-01', 16),
    (18, 'Tomas Okafor', 'MATH', 121001, '2012-01-09', 7);

INSERT INTO student VALUES
    (131, 'Sam Rivera', 'HIST', 2022, NULL, 10),
    (132, 'Edda Voss', 'PHYS', 2024, '2005-01-30', 11),
    (133, 'Ravi Lund', NULL, 2027, NULL, NULL),
    (134, 'Ada Marlowe', 'MATH', 2024, '2004-06-06', 2),
    (135, 'Ines Calloway', 'HIST', 2023, NULL, 16);

INSERT INTO course VALUES
    ('CS050', 'Metadata and Files', 'CS', 5),
    ('CS010', 'Using a Computer', 'CS', 1),
    ('MATH400', 'BIG DATA', 'MATH', 4),
    ('ART100', 'Databases', 'ART', 2);

-- The chain below CS440 gets two courses longer.
INSERT INTO prerequisite VALUES ('CS101', 'CS050'), ('CS050', 'CS010');

INSERT INTO section VALUES
    (29, 'MATH400', 2025, 'spring', 18, 'Quartz 7', 4),
    (30, 'MATH400', 2025, 'autumn', 17, 'Quartz 7', 1),
    (31, 'ART100', 2025, 'autumn', NULL, 'Studio', 1),
    (32, 'CS050', 2026, 'autumn', 14, 'Annex', 9),
    (33, 'CS050', 2024, 'autumn', 15, 'Cellar', 3);

-- Of those who had passed all of MATH, 101 passes the new course with exactly 50, 103 fails it, and 107 has no grade.
-- Both 103 and 105 pass one course twice. Student 131 is in section 28 already. Section 29 is exactly 3/4 full.
INSERT INTO enrolment VALUES
    (101, 29, 50), (103, 29, 49), (107, 30, NULL), (103, 15, 88), (105, 11, 70),
    (131, 28, NULL), (116, 31, NULL), (132, 31, NULL), (134, 29, 0);
