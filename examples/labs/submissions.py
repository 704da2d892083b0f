"""Marking a whole class. Each student's working copy is a folder, whose name becomes the name in the table."""

from collections.abc import Sequence
from pathlib import Path

from examples.labs.grader import marks_of
from examples.labs.markers import LabError
from examples.labs.rubric import Check
from examples.marks import readable, summary, write_results, write_table


def grade_class(checks: Sequence[Check], folder: Path, table: Path, patience: float) -> None:
    """Print each student's score, write results.json in each submission, and write the table."""
    # In a working copy, minidb is the student's and may not even load. The grader must still start there.
    from minidb.kernel.errors import SqlError
    from minidb.tools.files import check_writable

    submissions = _submissions(folder.resolve())
    students = {}
    try:
        check_writable(str(table))  # now, and not after an hour of marking
        for submission in submissions:
            marks = students[submission.name] = list(marks_of(checks, submission.resolve(), patience))
            print(readable(f"{submission.name}: {summary(marks)}"), flush=True)
            try:
                write_results(submission / "results.json", marks)
            except OSError as error:
                print(readable(f"    The score is in the table, but results.json could not be written: {error}"))
        write_table(table, students)
    except SqlError as error:
        raise LabError(error.message) from None
    print(f"The marks are in {table}.")


def _submissions(folder: Path) -> list[Path]:
    if (folder / "minidb/__init__.py").exists():
        raise LabError(f"{folder} is one working copy. For a table, name a folder that has one for each student.")
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX")))
    for entry in entries:
        if not entry.is_dir():
            print(readable(f"{entry.name} is not marked, because it is not a folder. If it is an archive, unpack it."))
    submissions = [entry for entry in entries if entry.is_dir()]
    if not submissions:
        raise LabError(f"{folder} has no submissions. Each student's working copy must be a folder in it.")
    return submissions
