-- A small university. Every name and number in it is invented.
--
--   department <- student <- enrolment -> section -> course <- prerequisite
--   department <- instructor <- section
--
-- The odd cases are there on purpose: a department with nobody in it, a course that was never taught, a section and
-- some students with no enrolments, two students of one name, equal salaries, and courses that were failed and retaken.

CREATE TABLE department (
    code text PRIMARY KEY,
    name text NOT NULL UNIQUE,
    building text,
    budget integer
);

CREATE TABLE instructor (
    id integer PRIMARY KEY,
    name text NOT NULL,
    department text NOT NULL REFERENCES department,
    salary integer,
    hired date NOT NULL,
    mentor_id integer REFERENCES instructor
);

CREATE TABLE student (
    id integer PRIMARY KEY,
    name text NOT NULL,
    major text REFERENCES department,  -- NULL until the student has chosen one
    start_year integer NOT NULL,
    born date,
    advisor_id integer REFERENCES instructor
);

CREATE TABLE course (
    code text PRIMARY KEY,
    title text NOT NULL,
    department text NOT NULL REFERENCES department,
    credits integer NOT NULL CHECK (credits > 0)
);

CREATE TABLE prerequisite (
    course text REFERENCES course,
    requires text REFERENCES course,
    PRIMARY KEY (course, requires)
);

-- A section is one offering of a course.
CREATE TABLE section (
    id integer PRIMARY KEY,
    course text NOT NULL REFERENCES course,
    year integer NOT NULL,
    term text NOT NULL CHECK (term IN ('spring', 'autumn')),
    instructor_id integer REFERENCES instructor,
    room text,
    seats integer NOT NULL
);

CREATE TABLE enrolment (
    student_id integer REFERENCES student ON DELETE CASCADE,
    section_id integer REFERENCES section,
    grade integer CHECK (grade BETWEEN 0 AND 100),  -- 50 passes. It is NULL in autumn 2025, which is not over yet.
    PRIMARY KEY (student_id, section_id)
);

INSERT INTO department VALUES
    ('CS', 'Computer Science', 'Quartz Hall', 950000),
    ('MATH', 'Mathematics', 'Quartz Hall', 620000),
    ('PHYS', 'Physics', 'Basalt Tower', 880000),
    ('HIST', 'History', 'Old Library', 310000),
    ('MUS', 'Music', 'Amber House', 310000),
    ('GEO', 'Geology', NULL, NULL);

INSERT INTO instructor VALUES
    (1, 'Ingrid Solberg', 'CS', 118000, '2004-08-15', NULL),
    (2, 'Tomas Okafor', 'CS', 97000, '2012-01-09', 1),
    (3, 'Mei Castellan', 'CS', 99500, '2017-08-21', 2),
    (4, 'Rafael Dunmore', 'CS', 76000, '2023-08-14', 3),
    (5, 'Hana Velickova', 'MATH', 104000, '1999-09-01', NULL),
    (6, 'Omar Lindqvist', 'MATH', 83000, '2015-01-12', 5),
    (7, 'Priya Ashgrove', 'MATH', 76000, '2021-08-16', 5),
    (8, 'Declan Moreau', 'PHYS', 109000, '2008-08-18', NULL),
    (9, 'Yuki Brandvold', 'PHYS', 81000, '2019-01-07', 8),
    (10, 'Amara Whitlock', 'HIST', 88000, '2010-08-23', NULL),
    (11, 'Lucian Ferreira', 'HIST', NULL, '2024-08-19', 10),
    (12, 'Noor Halvorsen', 'MUS', 72000, '2016-08-22', NULL);

INSERT INTO student VALUES
    (101, 'Ada Marlowe', 'CS', 2023, '2003-05-16', 2),
    (102, 'Bao Trenholm', 'CS', 2023, '2003-02-15', 1),
    (103, 'Carmen Oyelaran', 'MATH', 2023, '2005-07-18', 7),
    (104, 'Dmitri Fairweather', 'PHYS', 2023, '2003-05-11', 8),
    (105, 'Elif Sandoval', 'CS', 2023, '2004-05-01', 6),
    (106, 'Farid Kowalczyk', 'HIST', 2023, '2005-10-25', NULL),
    (107, 'Greta Nakamura', 'MATH', 2023, '2004-02-28', 5),
    (108, 'Hugo Abernathy', 'CS', 2023, '2004-02-01', 3),
    (109, 'Imani Rosenqvist', 'MUS', 2023, '2005-04-02', 12),
    (110, 'Jonas Petrakis', 'PHYS', 2023, NULL, 9),
    (111, 'Keiko O''Dwyer', 'CS', 2023, '2003-07-14', 4),
    (112, 'Leon Achterberg', 'HIST', 2023, '2004-11-07', 10),
    (113, 'Maya Thistlewood', 'CS', 2024, '2000-11-09', NULL),
    (114, 'Nikhil Bergström', 'MATH', 2024, '2006-05-11', 6),
    (115, 'Olga Mbeki', 'CS', 2024, '2005-02-05', 1),
    (116, 'Pablo Winterton', NULL, 2024, '2006-12-04', NULL),
    (117, 'Quinn Adeyemi', 'PHYS', 2024, '2006-08-26', 8),
    (118, 'Rosa Lindgren', 'CS', 2024, '2006-11-18', 4),
    (119, 'Sam Rivera', 'HIST', 2024, '2005-09-07', 10),
    (120, 'Tariq Holloway', 'MATH', 2024, '2004-03-14', NULL),
    (121, 'Uma Delacroix', 'CS', 2024, '2006-07-14', 4),
    (122, 'Viktor Amadi', 'MUS', 2024, '2006-05-28', 12),
    (123, 'Wen Gallagher', 'CS', 2025, NULL, 3),
    (124, 'Ximena Strand', NULL, 2025, '2007-04-06', NULL),
    (125, 'Yusuf Pemberton', 'MATH', 2025, '2001-10-21', 6),
    (126, 'Zoë Karvonen', 'CS', 2025, '2007-03-07', 1),
    (127, 'Sam Rivera', 'PHYS', 2025, '2006-05-01', NULL),
    (128, 'Astrid Quiroga', NULL, 2025, '2001-10-11', NULL),
    (129, 'Bruno Takahara', 'CS', 2025, '2006-02-03', 3),
    (130, 'Chidi Valcourt', 'HIST', 2025, '2007-10-21', 10);

INSERT INTO course VALUES
    ('CS101', 'Programming', 'CS', 4),
    ('CS201', 'Data Structures', 'CS', 4),
    ('CS220', 'Computer Systems', 'CS', 4),
    ('CS301', 'Algorithms', 'CS', 3),
    ('CS340', 'Databases', 'CS', 4),
    ('CS440', 'Database Internals', 'CS', 3),
    ('MATH101', 'Calculus', 'MATH', 4),
    ('MATH120', 'Discrete Mathematics', 'MATH', 3),
    ('MATH210', 'Linear Algebra', 'MATH', 3),
    ('MATH310', 'Probability', 'MATH', 3),
    ('PHYS101', 'Mechanics', 'PHYS', 4),
    ('PHYS201', 'Waves and Light', 'PHYS', 4),
    ('PHYS330', 'Quantum Computing', 'PHYS', 3),
    ('HIST110', 'The Ancient World', 'HIST', 3),
    ('HIST250', 'History of Science', 'HIST', 3),
    ('MUS100', 'Music Theory', 'MUS', 2);

INSERT INTO prerequisite VALUES
    ('CS201', 'CS101'), ('CS220', 'CS101'), ('CS301', 'CS201'), ('CS301', 'MATH120'),
    ('CS340', 'CS201'), ('CS440', 'CS340'), ('CS440', 'CS220'), ('MATH210', 'MATH101'),
    ('MATH310', 'MATH210'), ('MATH310', 'MATH120'), ('PHYS201', 'PHYS101'), ('PHYS201', 'MATH101'),
    ('PHYS330', 'PHYS201'), ('PHYS330', 'MATH210'), ('PHYS330', 'CS101'), ('HIST250', 'HIST110');

INSERT INTO section VALUES
    (1, 'CS101', 2023, 'autumn', 1, 'Quartz 204', 15),
    (2, 'MATH101', 2023, 'autumn', 5, 'Quartz 310', 10),
    (3, 'MATH120', 2023, 'autumn', 6, 'Quartz 310', 15),
    (4, 'PHYS101', 2023, 'autumn', 8, 'Basalt 12', 5),
    (5, 'HIST110', 2023, 'autumn', 10, 'Library 3', 10),
    (6, 'CS201', 2024, 'spring', 2, 'Quartz 204', 5),
    (7, 'CS220', 2024, 'spring', 3, 'Quartz 101', 15),
    (8, 'MATH210', 2024, 'spring', 5, 'Quartz 101', 10),
    (9, 'PHYS201', 2024, 'spring', 9, 'Basalt 12', 10),
    (10, 'MUS100', 2024, 'spring', 12, 'Amber 1', 10),
    (11, 'CS101', 2024, 'autumn', 3, 'Quartz 101', 10),
    (12, 'CS101', 2024, 'autumn', 4, 'Quartz 101', 5),
    (13, 'CS301', 2024, 'autumn', 1, 'Quartz 101', 10),
    (14, 'CS340', 2024, 'autumn', 2, 'Quartz 204', 5),
    (15, 'MATH101', 2024, 'autumn', 7, 'Quartz 310', 15),
    (16, 'MATH310', 2024, 'autumn', 6, 'Quartz 101', 5),
    (17, 'HIST110', 2024, 'autumn', 10, 'Library 3', 15),
    (18, 'CS201', 2025, 'spring', 4, 'Quartz 101', 5),
    (19, 'MATH120', 2025, 'spring', 7, 'Quartz 101', 15),
    (20, 'PHYS101', 2025, 'spring', 9, 'Basalt 12', 10),
    (21, 'HIST250', 2025, 'spring', 10, 'Library 3', 10),
    (22, 'MUS100', 2025, 'spring', 12, 'Amber 1', 5),
    (23, 'CS101', 2025, 'autumn', 1, 'Quartz 101', 10),
    (24, 'CS340', 2025, 'autumn', 2, 'Quartz 204', 10),
    (25, 'CS440', 2025, 'autumn', 1, 'Quartz 204', 10),
    (26, 'MATH101', 2025, 'autumn', 6, 'Quartz 310', 5),
    (27, 'MATH210', 2025, 'autumn', 5, 'Quartz 101', 8),
    (28, 'HIST250', 2025, 'autumn', NULL, NULL, 5);

INSERT INTO enrolment VALUES
    (101, 1, 100), (101, 2, 100), (101, 3, 85), (101, 5, 100), (101, 6, 100), (101, 7, 96),
    (101, 8, 100), (101, 10, 100), (101, 13, 81), (101, 14, 91), (101, 16, 91), (101, 20, 86),
    (101, 25, NULL), (102, 1, 76), (102, 2, 84), (102, 3, 45), (102, 6, 59), (102, 7, 77),
    (102, 8, 68), (102, 10, 72), (102, 14, 78), (102, 17, 51), (102, 19, 63), (102, 25, NULL), (103, 1, 100),
    (103, 2, 100), (103, 3, 100), (103, 8, 100), (103, 10, 84), (103, 16, 97), (104, 4, 76),
    (104, 15, 67), (104, 17, 73), (104, 27, NULL), (105, 1, 57), (105, 3, 73), (105, 6, 70),
    (105, 7, 56), (105, 13, 73), (105, 14, 67), (105, 15, 90), (105, 17, 88), (105, 25, NULL),
    (105, 27, NULL), (106, 5, 58), (106, 10, 61), (106, 21, 73), (107, 2, 72), (107, 3, 83),
    (107, 8, 100), (107, 10, 87), (107, 16, 75), (107, 17, 100), (107, 20, 80), (108, 1, 91),
    (108, 2, 79), (108, 7, 79), (108, 8, 88), (108, 10, 56), (108, 13, 78), (108, 18, 70),
    (108, 24, NULL), (109, 3, 81), (109, 4, 56), (109, 10, 74), (110, 2, 65), (110, 4, 47),
    (110, 19, 89), (110, 20, 57), (110, 22, 55), (110, 27, NULL), (111, 1, 80), (111, 3, 74),
    (111, 6, 87), (111, 7, 90), (111, 13, 91), (111, 15, 73), (111, 24, NULL), (112, 5, 54),
    (112, 21, 40), (112, 22, 57), (113, 12, 73), (113, 14, 59), (113, 26, NULL), (114, 15, 61),
    (114, 17, 72), (114, 19, 77), (114, 21, 68), (114, 22, 74), (114, 27, NULL), (115, 12, 100),
    (115, 15, 99), (115, 18, 92), (115, 19, 100), (115, 24, NULL), (115, 27, NULL), (117, 15, 94),
    (117, 20, 82), (117, 27, NULL), (118, 11, 100), (118, 17, 73), (118, 18, 98), (118, 19, 77),
    (118, 21, 64), (118, 24, NULL), (119, 12, 65), (119, 15, 86), (119, 17, 75), (119, 19, 75),
    (119, 27, NULL), (120, 11, 92), (120, 15, 76), (120, 19, 65), (120, 20, 86), (120, 27, NULL),
    (121, 12, 90), (121, 15, 81), (121, 18, 85), (121, 24, NULL), (122, 22, 73), (123, 23, NULL),
    (125, 26, NULL), (126, 23, NULL), (126, 26, NULL), (129, 23, NULL), (129, 26, NULL);
