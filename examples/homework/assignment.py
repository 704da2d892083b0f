r"""The files of a homework. The instructor's and the students' are both plain SQL, which comments cut into parts.

    CREATE TABLE pet (name text, age integer);       the setup, which students get
    INSERT INTO pet VALUES ('Rex', 9), ('Tom', 2);

    -- Question 1 (2 points): Name the pets that
    -- are older than five.
    SELECT name FROM pet WHERE age > 5;              the reference answer, or in a student's file the student's answer

    -- Hidden data
    INSERT INTO pet VALUES ('Kit', 5), ('Max', 6);   changes to the setup, which students never get

A file is cut at these lines before any SQL is read. So a quote that is never closed spoils only its own answer.
"""

import re
from itertools import takewhile
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

from minidb.kernel.parser.scripts import skip_blank, statement_end
from minidb.tools.files import decode_script

TITLE_WIDTH = 50

_SPACE = r"[^\S\n]*+"
_QUESTION = re.compile(
    rf"(?im)^{_SPACE}--++{_SPACE}(?:question|q){_SPACE}(?P<number>[0-9]{{1,4}}){_SPACE}(?=[-:.()]|$)"
)
_HIDDEN = re.compile(rf"(?im)^{_SPACE}--++{_SPACE}hidden data\b")
_POINTS = re.compile(r"\(([0-9]+(?:\.[0-9]+)?) points?\)", re.IGNORECASE)
_INCLUDE = re.compile(r"^\\i +(.*\S)", re.MULTILINE)


class HomeworkError(Exception):
    """A file cannot be used as it is. The message says why."""


class Part(NamedTuple):
    """The text from one marker to the next."""

    marker: re.Match[str]
    line: int
    text: str

    @property
    def number(self) -> int:
        return int(self.marker["number"])

    @property
    def sql(self) -> str:
        """The text, after enough empty lines that an error in it names the right line of the file."""
        return "\n" * (self.line - 1) + self.text

    @property
    def code(self) -> str:
        """The text without the comments at its start and the semicolon at its end."""
        return self.text[skip_blank(self.text) :].strip().rstrip(";")


class Question(NamedTuple):
    number: int
    points: float
    title: str
    """The start of its wording, which names it in the results."""
    wording: str
    """The marker, and the comment lines straight below it."""
    reference: str


class Assignment(NamedTuple):
    setup: str
    questions: list[Question]
    hidden: list[str]
    """Each of these scripts makes another data set, when it runs after the setup."""


def read_assignment(path: Path) -> Assignment:
    """Read the instructor's file.

    The order of the parts is strict. Otherwise a misspelled marker could leave a secret in the setup.
    """
    text = _read(path)
    before_hidden, hidden = _cut(text, _HIDDEN)
    setup, parts = _cut(before_hidden, _QUESTION)
    if _QUESTION.search(text, len(before_hidden)):
        raise HomeworkError(f"line {hidden[0].line} of {path} starts hidden data, which must follow the last question")
    if not parts:
        raise HomeworkError(f'{path} has no line such as "-- Question 1: ..."')
    for number, part in enumerate(parts, 1):
        if part.number != number:
            raise HomeworkError(f'line {part.line} of {path} should be "-- Question {number}". Number them in order.')
    setup = _INCLUDE.sub(lambda line: _read(path.parent / line[1]), setup)
    return Assignment(setup, list(map(_question, parts)), [part.sql for part in hidden])


def read_answers(submission: Path, most_bytes: int) -> list[Part]:
    """Read a student's file, or the only SQL file in a student's folder. Return the answers that are not empty."""
    if submission.is_dir() and not submission.is_symlink():
        files = [file for file in submission.rglob("*.[sS][qQ][lL]") if not file.name.startswith(".")]
        if len(files) != 1:
            raise HomeworkError(f"Hand in one file whose name ends in .sql. This submission has {len(files)}.")
        submission = files[0]
    if submission.is_symlink() or not submission.is_file():  # a link could lead to the instructor's file
        raise HomeworkError(f"{submission.name} is a link, or is not an ordinary file.")
    if submission.stat().st_size > most_bytes:
        raise HomeworkError(f"{submission.name} is larger than {most_bytes:,} bytes.")
    _, parts = _cut(_read(submission), _QUESTION)
    if not parts:
        raise HomeworkError(f'{submission.name} has no line such as "-- Question 1". Put one above each answer.')
    # An instructor may try the file of references as a submission. A student's comment on hidden data cuts nothing off.
    last = parts[-1].text
    if hidden := _HIDDEN.search(last, statement_end(last) or len(last)):
        parts[-1] = parts[-1]._replace(text=last[: hidden.start()])
    return [part for part in parts if part.code]


def _read(path: Path) -> str:
    text = decode_script(path.read_bytes(), path.name)
    return re.sub(r"\r+\n?", "\n", text)


def _cut(text: str, pattern: re.Pattern[str]) -> tuple[str, list[Part]]:
    """Return the text before the first marker, and the parts after it."""
    markers = list(pattern.finditer(text))
    starts = [marker.start() for marker in markers] + [len(text)]
    setup = text[: starts[0]]
    parts = []
    line = 1 + setup.count("\n")
    for marker, end in zip(markers, starts[1:], strict=True):
        parts.append(Part(marker, line, text[marker.start() : end]))
        line += parts[-1].text.count("\n")
    return setup, parts


def _question(part: Part) -> Question:
    after_number = part.text.removeprefix(part.marker[0])
    points = _POINTS.match(after_number)
    if after_number.startswith("(") and not points:
        raise HomeworkError(f'line {part.line} should give its points as in "-- Question {part.number} (2.5 points):"')
    first_line = after_number[points.end() if points else 0 :].partition("\n")[0]
    title = shorten(first_line.lstrip(" :.-)"), TITLE_WIDTH, placeholder="...") or "Question"
    comments = takewhile(lambda line: line.lstrip().startswith("--"), part.text.split("\n"))
    return Question(part.number, float(points[1]) if points else 1, title, "\n".join(comments), part.sql)
