"""Marking: an answer is right if it gives what the reference answer gives, on the students' data and on hidden data.

Feedback comes from the students' own data. Of the hidden data, a student learns only that an answer failed there.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from examples.homework.assignment import Assignment, HomeworkError, Part, Question, read_answers
from examples.homework.sandbox import KINDS, QUERY, RESULT, AnswerError, DataSet, Outcome, Row, Sandbox, only_statement
from examples.marks import Mark, readable
from minidb.features import load_features
from minidb.features.fetch_first import WithTies
from minidb.kernel.errors import SqlError
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import parse

LONGEST_ANSWER = 20_000
SHOWN_ROWS = 5
SHOWN_LINES = 40
SHOWN_WIDTH = 200
FAILS_ON_HIDDEN_DATA = (
    "This is right on the data that you have, but not on the hidden data.\n"
    "Check for copied constants, and think about NULLs, duplicates, ties, boundaries and rows with no match."
)
INSTRUCTIONS = """\
-- Write one statement below each question, and keep the lines that start with "-- Question".
-- Each answer runs alone on the data above, and must also be right for other data in the same tables.
-- Give the columns in the order asked. Their names count only in a view."""


class Expected(NamedTuple):
    """What a reference answer gives on one data set."""

    data: DataSet
    outcome: Outcome
    ties: list[slice]
    """If order counts, these cut the result into runs of rows that tie. Within a run, any order is right."""


class Key(NamedTuple):
    """All that is needed to mark one question."""

    question: Question
    kind: str
    is_ordered: bool
    visible: Expected
    hidden: list[Expected]


class Marker:
    def __init__(self, assignment: Assignment, sandbox: Sandbox) -> None:
        """Run the reference answers, once for the whole class."""
        load_features()
        self.assignment = assignment
        self.sandbox = sandbox
        self.keys = [self._key(question) for question in assignment.questions]

    def handout(self) -> str:
        """Return the students' version of the assignment."""
        pieces = [self.assignment.setup.strip(), INSTRUCTIONS]
        for key in self.keys:
            note = "\n-- The order of the rows counts." if key.is_ordered else ""
            pieces.append(f"{key.question.wording}{note}\n\n")
        return "\n\n".join(pieces)

    def mark(self, submission: Path) -> list[Mark]:
        """Mark a student's file. If it cannot be read, every question gets nothing, and says why."""
        try:
            # A student's file may hold the setup, and in UTF-16 that is twice as large.
            answers = read_answers(submission, most_bytes=2**20 + 2 * len(self.handout().encode()))
        except SqlError as error:
            return [_mark(key, error.render()) for key in self.keys]
        except (HomeworkError, OSError, RecursionError) as error:  # folders can be nested too deeply
            return [_mark(key, str(error)) for key in self.keys]
        return [_mark(key, self._fault(key, answers)) for key in self.keys]

    def _fault(self, key: Key, all_answers: list[Part]) -> str:
        """Say what is wrong with the answer to one question. Return an empty string if it is right."""
        number = key.question.number
        answers = [answer for answer in all_answers if answer.number == number]
        if not answers:
            return f'There is no answer below a line "-- Question {number}".'
        if len({answer.code for answer in answers}) > 1:
            lines = ", ".join(str(answer.line) for answer in answers)
            return f"This question has different answers, so keep only one. They start on lines {lines}."
        answer = answers[0]
        if len(answer.text) > LONGEST_ANSWER:
            return f"The answer is longer than {LONGEST_ANSWER:,} characters."
        if fault := self._compare(answer.sql, key.kind, key.visible):
            return fault
        if any(self._compare(answer.sql, key.kind, expected) for expected in key.hidden):
            return FAILS_ON_HIDDEN_DATA  # even an error's message could carry hidden rows
        return ""

    def _compare(self, sql: str, kind: str, expected: Expected) -> str:
        try:
            return "\n".join(_differences(expected, self.sandbox.run(expected.data, sql, kind)))
        except AnswerError as error:
            return str(error)

    def _key(self, question: Question) -> Key:
        setup = self.assignment.setup
        data_sets = [(setup,), *((setup, script) for script in self.assignment.hidden)]
        results = []
        try:
            tree = only_statement(parse(question.reference))
            if type(tree) not in KINDS:
                raise AnswerError("It must be a query, an INSERT, an UPDATE, a DELETE or a CREATE VIEW.")
            for data in data_sets:
                results.append(self._expected(data, question.reference, tree))
        except (AnswerError, SqlError) as error:
            place = f" on hidden data set {len(results)}" if results else ""
            reason = error.render(question.reference) if isinstance(error, SqlError) else error
            raise HomeworkError(f"the reference answer to question {question.number} fails{place}.\n{reason}") from None
        is_ordered = isinstance(tree, ast.Query) and bool(tree.order_by)
        return Key(question, KINDS[type(tree)], is_ordered, results[0], results[1:])

    def _expected(self, data: DataSet, sql: str, tree: ast.Statement) -> Expected:
        kind = KINDS[type(tree)]
        outcome = self.sandbox.run(data, sql, kind)
        ties = []
        if isinstance(tree, ast.Query) and (tree.order_by or tree.limit or tree.offset):
            # SQL leaves the order of ties open. Breaking them both ways shows where they are.
            one_way, other_way = (
                self.sandbox.run(data, _breaking_ties(tree, outcome, descending), QUERY)[RESULT].rows
                for descending in (False, True)
            )
            if Counter(one_way) != Counter(other_way):
                raise AnswerError("It keeps only some of the rows that tie, so other answers are right too.")
            ties = runs_of_ties(one_way, other_way) if tree.order_by else []
        expected = Expected(data, outcome, ties)
        if self._compare(sql, kind, expected):
            raise AnswerError("It gives other rows each time. Does it, or the data, use random() or now()?")
        return expected


def _breaking_ties(query: ast.Query, outcome: Outcome, descending: bool) -> ast.Query:
    """Return the query with all its columns added to its ORDER BY."""
    columns, rows = outcome[RESULT]
    span = query.span
    positions = [ast.Number(str(place + 1), span=span) for place in range(len(columns))]
    order_by = (*query.order_by, *(ast.OrderItem(position, descending, span=span) for position in positions))
    clauses = tuple(clause for clause in query.clauses if not isinstance(clause, WithTies))  # no ties will be left
    return evolve(query, order_by=order_by, clauses=clauses, limit=ast.Number(str(len(rows)), span=span))


def runs_of_ties(one_way: Sequence[object], other_way: Sequence[object]) -> list[slice]:
    """Given rows with their ties in opposite orders, find the runs. A run ends where both have had the same rows.

    >>> runs_of_ties("abcde", "adcbe")
    [slice(0, 1, None), slice(1, 4, None), slice(4, 5, None)]
    """
    ends = [0]
    surplus: Counter[object] = Counter()
    for end, (one, other) in enumerate(zip(one_way, other_way, strict=True), 1):
        for row, change in (one, 1), (other, -1):
            surplus[row] += change
            if surplus[row] == 0:
                del surplus[row]
        if not surplus:
            ends.append(end)
    return [slice(start, end) for start, end in pairwise(ends)]


def _differences(expected: Expected, outcome: Outcome) -> Iterator[str]:
    for name, wanted in expected.outcome.items():
        got = outcome.get(name)
        if got is None:
            yield f"There is no view named {name}."
        elif len(got.columns) != len(wanted.columns):
            yield f"The number of columns in {name} should be {len(wanted.columns)}, but is {len(got.columns)}."
        elif name != RESULT and got.columns != wanted.columns:
            yield f"The columns of {name} should be named {', '.join(wanted.columns)}."
        elif Counter(got.rows) != Counter(wanted.rows):
            yield from _listing(f"Rows missing from {name}", Counter(wanted.rows) - Counter(got.rows))
            yield from _listing(f"Extra rows in {name}", Counter(got.rows) - Counter(wanted.rows))
        elif misplaced := [run for run in expected.ties if Counter(got.rows[run]) != Counter(wanted.rows[run])]:
            run = misplaced[0]
            row = next(iter(Counter(wanted.rows[run]) - Counter(got.rows[run])))
            yield f"The rows are right, but their order is not. {_shown(row)} should come earlier."


def _listing(title: str, bag: Counter[Row]) -> Iterator[str]:
    if bag:
        yield f"{title}: {bag.total()}"
    for row, count in bag.most_common(SHOWN_ROWS):
        yield f"  {_shown(row)}" + (f" {count} times" if count > 1 else "")
    if len(bag) > SHOWN_ROWS:
        yield "  ..."


def _shown(row: Row) -> str:
    """Text is quoted, so that a student can see a space at its end, and can tell 'NULL' from NULL."""
    values = ("NULL" if text is None else text if re.fullmatch(r"-?[0-9.]+", text) else repr(text) for text in row)
    return f"({', '.join(values)})"


def _mark(key: Key, fault: str) -> Mark:
    feedback = readable(fault, SHOWN_LINES, SHOWN_WIDTH)
    question = key.question
    return Mark(str(question.number), question.title, 0 if fault else question.points, question.points, feedback)
