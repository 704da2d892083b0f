"""Turning minidb's source into a lab's starter, by following the comments that mark the lab.

A marker is a comment on a line of its own, in one of four forms:

    # In the btree lab, students write the rest of this block.
    # In the c-locale lab, students write the rest of this block, in place of a loop over the strings.
    # In the c-locale lab, this default is False.
    # In the grouping-sets lab, students replace this paragraph.

The first form replaces the code below it, up to the end of its indented block, with an error that names the function.
The second puts slow code there instead, because all of minidb needs that function. `STAND_INS` has the slow code.
The third replaces the first number or truth value of the next line, which turns off the part that is not written yet.
The fourth removes the lines up to the next empty one.

A private function that only the removed code called is removed too, because it would give the answer away. The
exception is one that the handout mentions.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent, indent

MARKER = re.compile(r"(?P<margin> *)# In the (?P<lab>[\w-]+) lab, (?P<instruction>.*)\.\n")

STAND_INS = {
    "a loop over the strings": r"""
        padded = [item.ljust({0}.itemsize + 8, b"\0") for item in {0}]
        starts = range(0, {0}.itemsize, 8)
        return [np.array([int.from_bytes(item[at : at + 8]) for item in padded], np.uint64) for at in starts]
    """,
    "a sort that reads every word": """
        return np.lexsort([np.arange({1}), *reversed([word.of(slice(None)) for word in {0}])])
    """,
    "making whole keys": """
        return key_parts_of({0}.comparable({1}))
    """,
    "a string for each value": """
        from decimal import Decimal

        return np.array([format(Decimal(value).scaleb(-{1}), "f") for value in {0}.tolist()], "S")
    """,
}
"""Slow code, by the words that a marker has for it. {0} and {1} stand for the function's parameters."""


class LabError(Exception):
    """Something that the command reports in one line."""


def follow_markers(lab: str, folder: Path, handout: str) -> bool:
    """Take a lab's part out of the copy of minidb in `folder`. Return whether it had any markers."""
    marked = [path for path in folder.glob("minidb/**/*.py") if f"# In the {lab} lab, " in path.read_text("utf-8")]
    for path in marked:
        whole = path.read_text("utf-8")
        starter = _without_marked_code(whole, lab, path.relative_to(folder).as_posix())
        path.write_text(_without_unused_helpers(starter, whole, handout), "utf-8")
    return bool(marked)


def _without_marked_code(source: str, lab: str, file: str) -> str:
    lines = source.splitlines(keepends=True)
    for at in reversed(range(len(lines))):  # from the end, so that an edit does not move the markers that remain
        marker = MARKER.fullmatch(lines[at])
        if not marker or marker["lab"] != lab:
            continue
        instruction, margin = marker["instruction"], marker["margin"]
        if value := re.fullmatch(r"this default is (\w+)", instruction):
            lines[at : at + 2] = [re.sub(r"\b(True|False|\d+)\b", value[1], lines[at + 1], count=1)]
        elif instruction == "students replace this paragraph":
            del lines[at : lines.index("\n", at) + 1]
        else:
            code = _placeholder(instruction, source, at + 1, file)
            lines[at : _end_of_block(lines, at, margin)] = [indent(code, margin)]
    return "".join(lines)


def _placeholder(instruction: str, source: str, line: int, file: str) -> str:
    """Return the code that a starter has in place of the block which is marked on this line."""
    task, _, stand_in = instruction.partition(", in place of ")
    if task != "students write the rest of this block" or (stand_in and stand_in not in STAND_INS):
        raise LabError(f"{file}, line {line}: this marker has none of the forms in examples/labs/markers.py")
    name, function = next(each for each in functions(source) if each[1].lineno < line <= _last_line(each[1]))
    if not stand_in:
        return f'raise NotImplementedError("{name} in {file} is yours to write: see LAB.md")\n'
    code = dedent(STAND_INS[stand_in]).strip().format(*(parameter.arg for parameter in function.args.args))
    return f"# This is slow, and yours to rewrite: see LAB.md.\n{code}\n"


def _end_of_block(lines: list[str], start: int, margin: str) -> int:
    """Return the position after the last line of the indented block that `start` is in."""
    end = start
    for at in range(start, len(lines)):
        if lines[at].startswith(margin):
            end = at + 1
        elif lines[at].strip():
            break
    return end


def _without_unused_helpers(starter: str, whole: str, handout: str) -> str:
    no_longer_used = _used_names(whole) - _used_names(starter)
    for _, function in functions(starter):
        name = function.name
        is_given = not name.startswith("_") or re.search(rf"\b{name}`", handout)
        if name in no_longer_used and not is_given:
            lines = starter.splitlines(keepends=True)
            first = function.decorator_list[0].lineno if function.decorator_list else function.lineno
            before, after = "".join(lines[: first - 1]), "".join(lines[_last_line(function) :])
            return _without_unused_helpers(before.rstrip() + "\n" + after, whole, handout)
    return starter


def _used_names(source: str) -> set[str]:
    """Return the names that the code mentions. A comment or a docstring does not count."""
    return {getattr(node, "id", "") or getattr(node, "attr", "") for node in ast.walk(ast.parse(source))}


def functions(source: str) -> Iterator[tuple[str, ast.FunctionDef]]:
    """Yield each function and method of a module, with a name such as `BTree.insert`."""
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef):
            yield node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from ((f"{node.name}.{each.name}", each) for each in node.body if isinstance(each, ast.FunctionDef))


def _last_line(function: ast.FunctionDef) -> int:
    return function.end_lineno or function.lineno
