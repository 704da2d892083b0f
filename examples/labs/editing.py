"""Edits to a copy of minidb, with which the labs' tests make right and wrong attempts. No starter depends on them.

An edit that cannot find its place raises, and never guesses.
"""

import ast
import re
from pathlib import Path
from textwrap import dedent, indent
from typing import NamedTuple

from examples.labs.markers import LabError

Definition = ast.FunctionDef | ast.ClassDef


class Source(NamedTuple):
    """One file. A `name` is a function, a class, or `Class.method`."""

    folder: Path
    file: str
    """Its path inside the package."""

    @property
    def path(self) -> Path:
        return self.folder / "minidb" / self.file

    @property
    def text(self) -> str:
        return self.path.read_text("utf-8")

    def code_of(self, name: str) -> list[str]:
        return self.text.splitlines()[self._lines(name)]

    def write(self, code: str) -> None:
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_text(code, "utf-8")

    def rewrite(self, name: str, body: str, keep: int = 0) -> None:
        """Give a function another body, after its docstring and its first `keep` statements."""
        function, lines = self._find(name), self.text.splitlines()
        going = function.body[keep + (ast.get_docstring(function) is not None) :]
        if not going:
            raise self._lost(f"more than {keep} statements in {name}")
        first = going[0].lineno - 1
        while lines[first - 1].strip()[:1] in ("", "#"):  # a comment above the body would give it away
            first -= 1
        self._splice(slice(first, self._lines(name).stop), body, like=going[0].lineno - 1)

    def replace(self, old: str, new: str, within: str | None = None) -> None:
        found = self._search(old, within)
        self.write(self.text[: found.start()] + new + self.text[found.end() :])

    def before(self, anchor: str, code: str, within: str | None = None) -> None:
        """Put code above the statement that has `anchor` in it."""
        start = self._statement(anchor, within).start
        self._splice(slice(start, start), code, like=start)

    def replace_rest(self, anchor: str, code: str, within: str) -> None:
        """From the statement that has `anchor` in it to the end of the function."""
        start = self._statement(anchor, within).start
        self._splice(slice(start, self._lines(within).stop), code, like=start)

    def add_import(self, statement: str) -> None:
        last = [node for node in ast.parse(self.text).body if isinstance(node, ast.Import | ast.ImportFrom)][-1]
        self._splice(slice(last.end_lineno, last.end_lineno), statement, like=last.lineno - 1)

    def _find(self, name: str) -> Definition:
        members = ast.parse(self.text).body
        for part in name.split("."):
            found = next((node for node in members if isinstance(node, Definition) and node.name == part), None)
            if found is None:
                raise self._lost(name)
            members = found.body
        assert found is not None
        return found

    def _lines(self, name: str) -> slice:
        node = self._find(name)
        return slice(min(item.lineno for item in [node, *node.decorator_list]) - 1, node.end_lineno)

    def _search(self, code: str, within: str | None) -> re.Match[str]:
        """The one place that has this code, however it is spaced and wrapped."""
        lines = self.text.splitlines(keepends=True)
        span = self._lines(within) if within else slice(0, len(lines))
        pattern = re.compile(r"\s*".join(map(re.escape, re.findall(r"\w+|\S", code))))
        start, stop = (len("".join(lines[:number])) for number in (span.start, span.stop))
        if len(places := list(pattern.finditer(self.text, start, stop))) != 1:
            raise self._lost(f"exactly one `{code}`" + (f" in {within}" if within else ""))
        return places[0]

    def _statement(self, anchor: str, within: str | None) -> slice:
        """The lines of the innermost statement that has this code."""
        number = self.text.count("\n", 0, self._search(anchor, within).start()) + 1
        spans = [
            (node.lineno, node.end_lineno) for node in ast.walk(ast.parse(self.text)) if isinstance(node, ast.stmt)
        ]
        return slice(*max((first - 1, last) for first, last in spans if last and first <= number <= last))

    def _splice(self, going: slice, code: str, like: int) -> None:
        """Put code in place of some lines, indented like the line numbered `like`."""
        lines = self.text.splitlines(keepends=True)
        margin = lines[like].removesuffix(lines[like].lstrip())
        lines[going] = [indent(_block(code), margin)]
        self.write("".join(lines))

    def _lost(self, what: str) -> LabError:
        return LabError(f"this edit needs minidb/{self.file} to have {what}. Has the source changed?")


def _block(code: str) -> str:
    return dedent(code).strip() + "\n" if code.strip() else ""
