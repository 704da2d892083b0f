"""The docs' transcripts, replayed in the REPL. `python -m tests.docs.transcripts [PAGE...]` records them anew.

A page's `transcript` blocks are one sitting at `minidb --demo`. What follows a prompt is typed, and all the rest,
the prompts included, must come out as written. Only what `VARYING` names is written as `…`.
"""

import io
import re
import sys
from contextlib import closing, suppress
from pathlib import Path

from minidb.features import load_features
from minidb.kernel.session.database import Database
from minidb.tools.demo import load_demo
from minidb.tools.repl.commands import run_command
from minidb.tools.repl.output import Output
from minidb.tools.repl.prompt import _prompt
from minidb.tools.repl.script import Script
from minidb.tools.repl.shell import ReportedError, Shell

load_features()

DOCS = Path(__file__).parents[2] / "docs"
PAGES = [*sorted(DOCS.glob("book/*.md")), DOCS / "inspecting.md", DOCS / "repl.md"]
BLOCK = re.compile(r"(?<=^```transcript\n).*?(?=^```$)", re.MULTILINE | re.DOTALL)
TYPED = re.compile(r"^(?:\[.+?\] )?\w+=[*!]?> (.*(?:\n +-> \S.*)*)", re.MULTILINE)
VARYING = re.compile(
    r"""\d+\.\d{3}(?=\ ms)                    # a time
      | \d+\.\d\d(?=x$)                       # a ratio of times
      | (?<=Worker\ \d:\ actual\ rows=)\d+    # a worker's share of the rows
      | (?<=\ \ )\d+\ buffers?$               # and of the buffers""",
    re.MULTILINE | re.VERBOSE,
)


def replayed(page):
    """The page, with what the REPL says today. A block that agrees is left as it is."""
    screen = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)

    def enter(script):
        start = screen.buffer.tell()
        with suppress(ReportedError):
            shell.run(script)
        return screen.buffer.getvalue()[start:].decode()

    def exchange(typed):
        prompt, lines = "".join(text for _, text in _prompt(shell)), re.split(r"\n +-> ", typed)
        answer = VARYING.sub("…", enter(Script("\n".join(lines))))
        return prompt + ("\n" + "-> ".rjust(len(prompt))).join(lines) + "\n" + answer

    def replay(block):
        if not (entries := TYPED.findall(block[0])):
            raise ValueError(f"nothing is typed in this transcript:\n{block[0]}")
        fresh = re.sub(r" +\n", "\n", "".join(map(exchange, entries))).rstrip() + "\n"
        return block[0] if _steady(block[0]) == _steady(fresh) else fresh

    with closing(Database()) as database, closing(Shell(database, Output(screen, screen), run_command)) as shell:
        load_demo(shell.session)
        return BLOCK.sub(replay, page)


def _steady(text):
    """In a line with a wildcard, the bars of a timeline vary too, and so does the spacing."""
    return [re.sub("[ ▁-█]+", " ", line) if "…" in line else line for line in text.split("\n")]


if __name__ == "__main__":
    for path in [*map(Path, sys.argv[1:])] or PAGES:
        path.write_text(replayed(path.read_text("utf-8")), "utf-8")
