"""A console: one session, as the REPL's shell with the page in place of a terminal.

Being a shell gives it the backslash commands, COPY's data in a script, and so dumps and CSV files. It differs in two
ways. It runs a script one statement at a time, so that two consoles can take turns. And it records each plan.
"""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from time import perf_counter

from attrs import define, field

from examples.playground.engine.page import Page, tell
from examples.playground.engine.results import Results, Rows
from minidb.kernel.errors import Notice, SqlError
from minidb.kernel.interrupts import Interrupts
from minidb.kernel.session.database import Database
from minidb.kernel.session.execution import Execution
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.types.base import Category, Field
from minidb.kernel.types.batch import Batch, in_session
from minidb.tools.inspection.plan import Plan, PlanRecorder
from minidb.tools.interrupts import CtrlC
from minidb.tools.repl.output import Output, Styled
from minidb.tools.repl.script import Script
from minidb.tools.repl.shell import ReportedError, Shell

LONGEST_TEXT = 5000

LACKING = {
    "ICU": "Language collations do not work in a browser. Its own collator can compare, but makes no sort keys.",
    "'regex'": "Regular expressions do not work in a browser, which lacks the package regex. LIKE does work.",
}
"""If an error's message has one of these words, the cause is a package that Pyodide lacks."""


class PageOutput(Output):
    """It sends the page what a terminal would print."""

    def __init__(self, page: Page, session_name: str) -> None:
        unused = io.TextIOWrapper(io.BytesIO(), "utf-8")
        super().__init__(unused, unused)
        self._page, self._session_name = page, session_name
        self.kept = Results()

    def send(self, kind: str, **contents: object) -> None:
        tell(self._page, "output", session=self._session_name, output={"kind": kind, **contents})

    def rows(self, fields: Sequence[Field], batches: Iterable[Batch]) -> None:
        rows = Rows(fields, [batch.copy() for batch in batches])
        columns = [
            {"name": each.name, "type": str(each.type), "is_number": each.type.category is Category.NUMBER}
            for each in fields
        ]
        self.send("result", result=self.kept.add(rows), columns=columns, row_count=rows.row_count, rows=rows.page(0))

    def data(self, pieces: Iterable[bytes]) -> None:
        text = ""
        for piece in pieces:
            text = _shortened(text + piece.decode())
        self.draw(text)

    def draw(self, *pieces: Styled) -> None:
        self.send("line", text="".join(piece if isinstance(piece, str) else piece[0] for piece in pieces))

    def notice(self, notice: Notice) -> None:
        self.send("notice", text=f"{notice.severity}: {notice.message}")

    def error(self, error: SqlError, sql: str = "", place: str = "") -> None:
        """An error has a `place` if it is in a file, and not in the editor."""
        headline, *notes = error.render(sql if place else "").split("\n")
        for word, explanation in LACKING.items():
            if word in error.message and error.state in ("0A000", "XX000"):
                headline, notes = f"ERROR 0A000: {explanation}", []
        self.send("error", text=place + headline, notes=notes, span=None if place else error.span)


@define
class StopButton(Interrupts):
    """There is no other thread that could set `canceled`, so each check asks the page."""

    is_pressed: Callable[[], bool] = field(kw_only=True)

    def check(self) -> None:
        self.canceled = self.canceled or self.is_pressed()
        super().check()


class Console(Shell):
    output: PageOutput

    def __init__(
        self,
        name: str,
        page: Page,
        database: Database,
        run_command: Callable[[Shell, str], None],
        on_wait: Callable[["Console"], None],
    ) -> None:
        super().__init__(database, PageOutput(page, name), run_command)
        self.name = name
        self.plan: Plan | None = None
        """The plan of its latest statement that had one."""
        self.is_in_statement = False
        self._page, self._on_wait = page, on_wait
        self._steps: Iterator[bool] | None = None

    @property
    def has_work(self) -> bool:
        return self._steps is not None

    def is_stopping(self) -> bool:
        return self.has_work and self._page.is_stopping(self.name)

    def begin(self, text: str) -> None:
        self.output.kept.drop_large()
        self._steps = self._run_in_steps(Script(text))

    def step(self) -> None:
        """Run the script's next statement."""
        assert self._steps is not None
        self.is_in_statement = True
        try:
            if not next(self._steps, False):
                self._steps = None
        finally:
            self.is_in_statement = False

    def _run_in_steps(self, script: Script) -> Iterator[bool]:
        """This is `Shell.run`, with a pause after each statement."""
        self.scripts.append(script)
        with suppress(ReportedError):
            for start, end in script:
                text = script.text[start:end]
                self.output.send("statement", sql=_shortened(text))
                with self._reporting(script, start, text):
                    if text.startswith("\\"):
                        self._attach_session()
                        self._run_command(self, text)
                    else:
                        self.execute(text)
                yield True
        self.scripts.pop()

    def _attach_session(self) -> None:
        r"""This is done before each statement, since `\connect` and `\crash` make a new session."""
        self.session.on_wait = lambda: self._on_wait(self)
        self.session.interrupts = StopButton(is_pressed=self.is_stopping)

    def execute(self, sql: str) -> None:
        self._attach_session()
        session, started = self.session, perf_counter()
        is_from_editor = len(self.scripts) == 1  # a file may have thousands of statements, and runs quietly
        for tree in session.parse(sql):
            statement, recorder = Prepared(tree), PlanRecorder()
            statement.text = sql
            execution_class: Callable[..., Execution] = recorder if is_from_editor else Execution
            with CtrlC(session):  # any error inside it fails the transaction
                session.interrupts.check()
                (result,) = session.run(statement, commit=False, execution_class=execution_class)
                with closing(result), session.memory_tracker():
                    if result.fields is not None:
                        self.output.rows(result.fields, (in_session(batch, session.settings) for batch in result))
                session.commit_implicit()
            if is_from_editor:
                self.output.send("tag", text=result.tag, milliseconds=1000 * (perf_counter() - started))
                self.plan = recorder.plan() or self.plan


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…"
