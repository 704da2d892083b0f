r"""`\compare`: how long a statement takes with a setting on and off.

The two take turns, and swap places each round, so that a busy moment or a warm cache favours neither.
"""

import re
from contextlib import closing
from time import perf_counter

from minidb.features.deparser.printer import quote_literal
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.protocol.rows import data_rows
from minidb.kernel.protocol.writers import TextWriter
from minidb.kernel.session.session import Session
from minidb.kernel.types.batch import in_session
from minidb.tools.inspection.trial import control, one_statement, trial
from minidb.tools.repl.pictures.drawing import legend, show
from minidb.tools.repl.shell import Shell

FEWEST_ROUNDS, MOST_ROUNDS = 2, 10
SECONDS = 1
"""No round starts after this, once there have been the fewest."""
BAR = 24


def draw(shell: Shell, line: str) -> None:
    words = re.match(r"\s*(\w+)(?:=([^\s,]+),([^\s,]+))?\s+(?=\S)", line)
    if not words:
        hint = "Use \\compare SETTING SQL, or \\compare SETTING=A,B SQL for other values than on and off."
        raise SqlError(SqlState.SYNTAX_ERROR, "\\compare needs a setting and a statement", hint=hint)
    session, name, sql = shell.session, words[1].lower(), " " * words.end() + line[words.end() :]
    if not words[2] and session.settings.show(name) not in ("on", "off"):
        hint = f"Give two values, as in \\compare {name}=A,B SQL."
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'"{name}" is not a switch', hint=hint)
    values = words[2] or "on", words[3] or "off"
    encodes = name == "enable_direct_send"  # for any other setting, that work would only hide the difference

    best, deadline = [float("inf")] * 2, perf_counter() + SECONDS
    for number in range(MOST_ROUNDS):
        if number < FEWEST_ROUNDS or perf_counter() < deadline:
            for side in (1, 0) if number % 2 else (0, 1):
                with trial(session):
                    control(session, f"SET LOCAL {quote_identifier(name)} = {quote_literal(values[side])}")
                    best[side] = min(best[side], _seconds(session, sql, encodes))

    for value, seconds in zip(values, best, strict=True):
        label = f"{name} = {value:{max(map(len, values))}}  "
        bar = " " + "█" * max(round(BAR * seconds / max(best)), 1) if shell.output.results.isatty() else ""
        style = "green" if seconds == min(best) else "red"
        show(shell.output, (label, "bold"), f"{seconds * 1000:9.3f} ms  {seconds / best[0]:5.2f}x", (bar, style))
    extent = "with" if encodes else "without"
    legend(shell.output, f"The best of several runs, {extent} encoding the rows. Each was rolled back.")


def _seconds(session: Session, sql: str, encodes: bool) -> float:
    started, settings = perf_counter(), session.settings
    with closing(session.execute(one_statement(session, sql))) as result:
        writers = [TextWriter(settings.enable_direct_send)] * len(result.fields or ())
        for batch in result:
            for _ in data_rows(in_session(batch, settings), writers) if encodes else ():
                pass
    return perf_counter() - started
