"""The docs' transcripts, replayed in the REPL. `python -m tests.docs.transcripts [PAGE...]` records them anew.

A page's `transcript` blocks are one sitting at `minidb --demo`, unless the first block opens with another command
line, such as `$ minidb school.db`. What follows a prompt is typed, and all the rest, the prompts included, must come
out as written. Only what `VARYING` names is written as `…`.

A block may be followed by a figure, `![what it shows](figures/NAME.svg)`. The figure then takes the place of the last
command's output. It is the picture that a notebook draws for that command.
"""

import io
import re
import sys
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from minidb.features import load_features
from minidb.tools.demo import load_demo
from minidb.tools.notebook.pictures import figure_of
from minidb.tools.notebook.svg import document
from minidb.tools.opening import IN_MEMORY, open_database
from minidb.tools.repl.commands import run_command
from minidb.tools.repl.output import Output
from minidb.tools.repl.prompt import _prompt
from minidb.tools.repl.script import Script
from minidb.tools.repl.shell import ReportedError, Shell

load_features()

DOCS = Path(__file__).parents[2] / "docs"
PAGES = [page for page in sorted(DOCS.rglob("*.md")) if "```transcript\n" in page.read_text("utf-8")]
BLOCK = re.compile(
    r"(?<=^```transcript\n).*?(?=^```$(?:\s+!\[[^]]*\]\((?P<figure>figures/[\w-]+\.svg)\))?)", re.MULTILINE | re.DOTALL
)
COMMAND_LINE = re.compile(r"\$ minidb(?P<demo> --demo)?(?: (?P<file>\w+\.db))?\n")
TYPED = re.compile(r"^(?:\[.+?\] )?\w+=[*!]?> (.*(?:\n +-> \S.*)*)", re.MULTILINE)
VARYING = re.compile(
    r"""\d+\.\d{3}(?=\ ms)                    # a time
      | \d+\.\d\d(?=x$)                       # a ratio of times
      | (?<=Worker\ \d:\ actual\ rows=)\d+    # a worker's share of the rows
      | (?<=\ \ )\d+\ buffers?$               # and of the buffers""",
    re.MULTILINE | re.VERBOSE,
)


class Replayed(NamedTuple):
    text: str
    figures: dict[str, str]
    """The SVG of each figure, by its path from the page."""


class Screen(Output):
    """It keeps what was printed, and the inspection that was drawn last."""

    def __init__(self):
        stream = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
        super().__init__(stream, stream)
        self.drawn = None

    def picture(self, inspected, as_text):
        self.drawn = inspected
        super().picture(inspected, as_text)


def replayed(page):
    """Return the page with what the REPL says today, and its figures. A block that agrees is left as it is."""
    if not (first_block := BLOCK.search(page)):
        return Replayed(page, {})
    command_line = COMMAND_LINE.match(first_block[0])
    figures = {}

    def replay(block):
        if not (entries := TYPED.findall(block[0])):
            raise ValueError(f"nothing is typed in this transcript:\n{block[0]}")
        parts = [part for typed in entries for part in _exchange(shell, typed)]
        if command_line and block.start() == first_block.start():
            parts.insert(0, command_line[0])
        if block["figure"]:
            answer = parts.pop()
            if not (figure := figure_of(shell.output.drawn)):
                raise ValueError(f"the command before {block['figure']} draws nothing:\n{answer}")
            figures[block["figure"]] = document(figure) + "\n"
        fresh = re.sub(r" +\n", "\n", "".join(parts)).rstrip() + "\n"
        return block[0] if _steady(block[0]) == _steady(fresh) else fresh

    with _started(**command_line.groupdict()) if command_line else _started(demo=True, file=None) as shell:
        return Replayed(BLOCK.sub(replay, page), figures)


@contextmanager
def _started(demo, file):
    with ExitStack() as stack:
        path = str(Path(stack.enter_context(TemporaryDirectory()), file)) if file else IN_MEMORY
        shell = Shell(open_database(path, None), Screen(), run_command)
        stack.callback(lambda: shell.database.close())  # after a crash, the shell has another database
        stack.enter_context(closing(shell))
        if demo:
            load_demo(shell.session)
        yield shell


def _exchange(shell, typed):
    """Type one entry. Return it with its prompts, and then the answer."""
    prompt, lines = "".join(text for _, text in _prompt(shell)), re.split(r"\n +-> ", typed)
    printed = shell.output.results.buffer
    start = printed.tell()
    shell.output.drawn = None
    with suppress(ReportedError):
        shell.run(Script("\n".join(lines)))
    with suppress(ReportedError):  # as at the prompt, a statement goes on if an error has ended its wait
        shell.resume_ready(Script(""))
    answer = VARYING.sub("…", printed.getvalue()[start:].decode())
    return prompt + ("\n" + "-> ".rjust(len(prompt))).join(lines) + "\n", answer


def _steady(text):
    """In a line with a wildcard, the bars of a timeline vary too, and so does the spacing."""
    return [re.sub("[ ▁-█]+", " ", line) if "…" in line else line for line in text.split("\n")]


if __name__ == "__main__":
    for path in [*map(Path, sys.argv[1:])] or PAGES:
        text, figures = replayed(path.read_text("utf-8"))
        path.write_text(text, "utf-8")
        for name, svg in figures.items():
            (path.parent / name).write_text(svg, "utf-8")
