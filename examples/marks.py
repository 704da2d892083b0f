"""The two outputs of marking: Gradescope's results.json for one student, and one table for a whole class.

The labs' grader and the marker of SQL homework both write them.
"""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Mark(NamedTuple):
    """What a student got for one check or question. The fields are named as in Gradescope's results.json."""

    number: str
    name: str
    score: float
    max_score: float
    output: str = ""
    """What was wrong, for the student to read."""
    visibility: str = "visible"
    """With "after_published", Gradescope shows the mark to the student only once the grades are published."""


def readable(text: str, most_lines: int = 100, width: int = 1200) -> str:
    """A student's work chooses much of its own feedback. Cut that short, and replace what a terminal would obey."""
    lines = text.split("\n", most_lines)[:most_lines]
    lines = [line if len(line) <= width else line[:width] + "..." for line in lines]
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", "\n".join(lines))


def total(scores: Iterable[float]) -> float:
    """Add scores. The sum is rounded, so that 0.1 and 0.2 make 0.3."""
    return round(sum(scores), 6)


def summary(marks: Sequence[Mark]) -> str:
    """Return a line such as "Score: 7.5/10"."""
    return f"Score: {total(mark.score for mark in marks):g}/{total(mark.max_score for mark in marks):g}"


def write_results(path: Path, marks: Sequence[Mark]) -> None:
    """Write one student's marks as Gradescope reads them."""
    tests = [mark._asdict() for mark in marks]
    results = {"score": total(mark.score for mark in marks), "output": summary(marks), "tests": tests}
    path.unlink(missing_ok=True)  # a submission may have a symbolic link by this name
    path.write_text(json.dumps(results, indent=2) + "\n")


def write_table(path: Path, students: Mapping[str, Sequence[Mark]]) -> None:
    """Write CSV for a spreadsheet, with a row for each student's name. All students have the same checks or questions.

    The columns are the name, the total, the highest possible total, and then the score for each check or question.
    """
    # In a lab's working copy, minidb is the student's and may not even load. The grader must still start there.
    from minidb.kernel.types.base import Field
    from minidb.kernel.types.batch import Columns
    from minidb.kernel.types.floats import DOUBLE
    from minidb.kernel.types.text import TEXT
    from minidb.tools.files import write_file
    from minidb.tools.spreadsheet import spreadsheet_csv

    names = [os.fsencode(name).decode(errors="replace") for name in students]  # a file's name need not be UTF-8
    rows = [_row(marks) for marks in students.values()]
    first = next(iter(students.values()))
    headings = ["score", "out of", *(f"{mark.number} {mark.name}" for mark in first)]
    fields = [Field("student", TEXT), *(Field(heading, DOUBLE) for heading in headings)]
    columns = [TEXT.column(names), *(DOUBLE.column(list(scores)) for scores in zip(*rows, strict=True))]
    write_file(str(path), spreadsheet_csv(fields, [Columns(columns, len(names))]))


def _row(marks: Sequence[Mark]) -> list[float]:
    scores = [mark.score for mark in marks]
    return [total(scores), total(mark.max_score for mark in marks), *scores]
