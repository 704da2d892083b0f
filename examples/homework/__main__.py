"""`python -m examples.homework handout ASSIGNMENT FILE` and `mark ASSIGNMENT SUBMISSIONS`."""

import argparse
import sys
from contextlib import closing
from pathlib import Path
from textwrap import indent

from examples.arguments import positive, tolerate_any_terminal
from examples.homework.assignment import HomeworkError, read_assignment
from examples.homework.marking import Marker
from examples.homework.sandbox import Limits, Sandbox
from examples.marks import summary, write_results, write_table
from minidb.kernel.errors import SqlError
from minidb.kernel.settings import Settings


def write_handout(marker: Marker, path: Path) -> None:
    for key in marker.keys:
        if all(expected.outcome == key.visible.outcome for expected in key.hidden):
            print(f"warning: no hidden data changes the result of question {key.question.number}, so constants pass")
    with path.open("x", encoding="utf-8") as file:  # a file that exists may hold the references, or someone's answers
        file.write(marker.handout())
    print(f"Wrote {path}. Give it to the students.")


def mark_student(marker: Marker, submission: Path, output: Path) -> None:
    marks = marker.mark(submission)
    previous = ""
    for mark in marks:
        print(f"{'FAIL' if mark.output else 'ok':4}  {mark.number}  {mark.name}")
        if mark.output and mark.output != previous:
            print(indent(mark.output, " " * 6))
        previous = mark.output
    print(summary(marks))
    write_results(output / "results.json", marks)


def mark_class(marker: Marker, folder: Path, output: Path) -> None:
    """Every file or folder in `folder` is a student's, so that nobody is left out for a wrong file name."""
    submissions = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    submissions = [path for path in submissions if not output.resolve().is_relative_to(folder.resolve() / path.name)]
    if not submissions:
        raise HomeworkError(f"there are no submissions in {folder}")
    students = {}
    for submission in submissions:
        marks = students[submission.name] = marker.mark(submission)
        print(f"{summary(marks):16}{submission.name!r}", flush=True)
        own_folder = output / "students" / submission.name
        own_folder.mkdir(parents=True, exist_ok=True)
        write_results(own_folder / "results.json", marks)
    write_table(output / "marks.csv", students)
    print(f"Wrote {output / 'marks.csv'}.")


def main(command_line: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m examples.homework", description="Set SQL homework, and mark it.")
    commands = parser.add_subparsers(dest="command", required=True)
    handout = commands.add_parser("handout", help="check the references, and write the students' version")
    marking = commands.add_parser("mark", help="mark a student's file, or a folder of them")
    usual = Limits()
    for command in handout, marking:
        command.add_argument("assignment", type=Path, help="the instructor's SQL file")
        command.add_argument("--seconds", type=positive(float), default=usual.seconds, help="for one statement")
        command.add_argument("--megabytes", type=positive(int), default=usual.megabytes, help="for one statement")
    handout.add_argument("file", type=Path, help="a new file")
    marking.add_argument("submission", type=Path, help="a student's file, or a folder with one for each student")
    marking.add_argument("--output", type=Path, default=Path("results"), metavar="DIR", help="by default ./results")
    marking.add_argument("--single", action="store_true", help="the folder is one student's, as on Gradescope")
    arguments = parser.parse_args(command_line)
    if arguments.megabytes * 2**20 > Settings().max_query_memory or arguments.seconds > 3600:
        parser.error("the highest limits are 3600 seconds and 4096 megabytes")
    if arguments.command == "mark" and not arguments.submission.exists():
        parser.error(f"there is no file or folder {arguments.submission}")
    if arguments.command == "mark" and arguments.output.resolve() == arguments.submission.resolve():
        parser.error("the results need a folder of their own. Name one with --output.")
    tolerate_any_terminal()
    try:
        with closing(Sandbox(Limits(arguments.seconds, arguments.megabytes))) as sandbox:
            marker = Marker(read_assignment(arguments.assignment), sandbox)
            if arguments.command == "handout":
                write_handout(marker, arguments.file)
            else:
                arguments.output.mkdir(parents=True, exist_ok=True)
                mark = mark_class if arguments.submission.is_dir() and not arguments.single else mark_student
                mark(marker, arguments.submission, arguments.output)
    except SqlError as error:
        sys.exit(error.render())
    except (HomeworkError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
