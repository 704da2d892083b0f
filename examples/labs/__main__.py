"""`python -m examples.labs list`, `start NAME DIR` and `grade NAME DIR`."""

import argparse
import io
import sys
from pathlib import Path

from examples.labs.grader import PATIENCE_SECONDS, grade
from examples.labs.markers import LabError
from examples.labs.rubric import checks_of
from examples.labs.submissions import grade_class
from examples.labs.working_copy import LABS, builds_on, start


def main() -> int:
    parser = argparse.ArgumentParser("python -m examples.labs", description="Rebuild a part of minidb, or add one.")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("list", help="print one lab's name a line")
    starting = commands.add_parser("start", help="make a working copy with a lab's part left to write")
    grading = commands.add_parser("grade", help="print a score, and write results.json in DIR")
    for command in starting, grading:
        command.add_argument("name", choices=LABS, metavar="NAME", help=", ".join(LABS))
        command.add_argument("folder", type=Path, metavar="DIR")
    starting.add_argument("--solved", action="store_true", help="put the model solution in")
    starting.add_argument(
        "--from", type=Path, dest="earlier_work", metavar="DIR", help="your working copy of the lab that NAME builds on"
    )
    grading.add_argument(
        "--timeout", type=float, default=PATIENCE_SECONDS, metavar="SECONDS", help="when a check counts as hanging"
    )
    grading.add_argument("--checks", type=Path, metavar="FILE", help="a module of private checks to run as well")
    grading.add_argument("--weights", type=Path, metavar="FILE", help="points for checks, in lines such as 2.1 = 3")
    grading.add_argument("--table", type=Path, metavar="FILE", help="mark each folder in DIR, and write this CSV file")
    arguments = parser.parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a pipe on Windows is not UTF-8
    try:
        if arguments.command == "list":
            print("\n".join(LABS))
        elif arguments.command == "start":
            start(arguments.name, arguments.folder, arguments.solved, arguments.earlier_work)
            if not arguments.solved and not arguments.earlier_work:
                for earlier in builds_on(arguments.name):
                    print(f"This lab builds on {earlier}, which is unfinished here. --from DIR brings your own.")
            print(f"Read {arguments.folder / 'LAB.md'}. To see how far you are:")
            print(f'    python -m examples.labs grade {arguments.name} "{arguments.folder}"')
        else:
            checks = checks_of(arguments.name, arguments.checks, arguments.weights)
            if arguments.table:
                grade_class(checks, arguments.folder, arguments.table, arguments.timeout)
            elif not grade(checks, arguments.folder, arguments.timeout):
                return 1
    except (LabError, OSError) as error:
        parser.exit(2, f"error: {error}\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
