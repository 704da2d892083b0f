"""What a lab is marked by: its own checks, an instructor's private checks, and the points for each.

A check is a function named `stage1_...`, `stage2_...` and so on. Its docstring's first line is its title. Checks are
numbered within their stage, so 2.3 is the third of stage 2. A private check takes the next free number of its stage.

A file of weights has a line for each check that is not worth one point:

    # The plan is easy.
    1.1 = 0.5
    4.1 = 3

Two columns that a spreadsheet has saved as CSV, with no heading, are read too.
"""

import ast
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from examples.labs.markers import LabError

CHECKS = Path(__file__).resolve().parent / "checks"
COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A).*")
"""A spreadsheet's error, such as #REF!, is not a comment. To skip its line would lose a weight."""
WEIGHT = re.compile(r"(?P<number>\d\.\d+)\s*[=:,;\s]\s*(?P<points>\d{1,6}(\.\d*)?|\.\d+)")


class Check(NamedTuple):
    function: str
    number: str
    title: str
    file: Path
    points: float = 1

    @property
    def is_private(self) -> bool:
        return self.file.parent != CHECKS


def checks_of(lab: str, private: Path | None = None, weights: Path | None = None) -> list[Check]:
    """Return the lab's checks, followed by the private ones. Their files are parsed, and not run."""
    checks = _with_checks_in(CHECKS / f"{lab.replace('-', '_')}.py", [])
    if private:
        checks = _with_checks_in(private.resolve(), checks)
    points = _read_weights(weights, [check.number for check in checks]) if weights else {}
    return [check._replace(points=points.get(check.number, 1)) for check in checks]


def _with_checks_in(file: Path, earlier: Sequence[Check]) -> list[Check]:
    try:
        module = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError) as error:
        raise LabError(f"{file} is not Python in UTF-8: {error}") from None
    checks = list(earlier)
    for node in module.body:
        if isinstance(node, ast.FunctionDef) and (stage := re.match(r"stage(\d)_", node.name)):
            if any((check.file, check.function) == (file, node.name) for check in checks):
                raise LabError(f"{file}, line {node.lineno}: an earlier check is named {node.name} too")
            place = 1 + sum(check.function.startswith(stage[0]) for check in checks)
            title = (ast.get_docstring(node) or node.name).splitlines()[0]
            checks.append(Check(node.name, f"{stage[1]}.{place}", title, file))
    if len(checks) == len(earlier):
        raise LabError(f"{file} has no checks. A check is a function with a name such as stage2_many_keys.")
    return checks


def _read_weights(file: Path, numbers: Sequence[str]) -> dict[str, float]:
    points: dict[str, float] = {}
    for line_number, line in enumerate(_read_text(file).split("\n"), start=1):
        entry = COMMENT.sub("", line).replace('"', "").strip().rstrip(",;")  # a spreadsheet adds quotes and separators
        if not entry:
            continue
        place = f"{file}, line {line_number}"
        weight = WEIGHT.fullmatch(entry)
        if not weight:
            raise LabError(f"{place}: write a check's number and its points, as in 2.1 = 1.5, and not {entry[:80]!r}")
        number = weight["number"]
        if number not in numbers:
            raise LabError(f"{place}: there is no check {number}. The checks are {', '.join(numbers)}.")
        if number in points:
            raise LabError(f"{place}: check {number} has its points already")
        points[number] = float(weight["points"])
    if not points:
        raise LabError(f"{file} has no weights. Write a check's number and its points on each line, as in 2.1 = 1.5.")
    return points


def _read_text(file: Path) -> str:
    # In a working copy, minidb is the student's and may not even load. The grader must still start there.
    from minidb.kernel.errors import SqlError
    from minidb.tools.files import decode_script

    try:
        return decode_script(file.read_bytes(), str(file))
    except SqlError as error:
        raise LabError(f"{file} is not a text file in UTF-8: {error.message}") from None
