"""The interactive loop: edit some text until it is complete, run it as a script, and ask again."""

import asyncio
import os
import signal
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import partial
from threading import Event
from types import FrameType

from prompt_toolkit import PromptSession
from prompt_toolkit.application import get_app_or_none, in_terminal
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import PygmentsLexer
from prompt_toolkit.output import Output as Screen
from prompt_toolkit.output import create_output
from prompt_toolkit.styles import Style
from pygments.lexers.sql import PostgresLexer
from rich.console import Console

from minidb import __version__
from minidb.kernel.errors import SqlError
from minidb.kernel.session.transaction_block import TransactionStatus
from minidb.tools.files import state_folder
from minidb.tools.repl.completion import SqlCompleter
from minidb.tools.repl.script import Script, is_complete, last_piece, typed_text
from minidb.tools.repl.shell import ReportedError, Shell
from minidb.tools.repl.tables import clip

PROMPTS = {
    TransactionStatus.IDLE: ("bold", "=> "),
    TransactionStatus.IN_BLOCK: ("bold ansiyellow", "=*> "),
    TransactionStatus.FAILED: ("bold ansired", "=!> "),
}
PLAIN_WORDS = {"help": "\\?", "quit": "\\q", "exit": "\\q"}
"""What people try before they know about backslashes."""

# The terminal's own colours, which its owner chose to suit its background.
HIGHLIGHTS = {
    "pygments.keyword": "bold ansiblue",
    "pygments.name.builtin": "ansicyan",
    "pygments.literal.string.single": "ansigreen",
    "pygments.literal.number": "ansimagenta",
    "pygments.comment": "italic ansibrightblack",
}


class History(FileHistory):
    """If its file cannot be used, history still lasts until the REPL ends."""

    def __init__(self) -> None:
        super().__init__(os.path.join(state_folder(), "history"))

    def load_history_strings(self) -> Iterable[str]:
        with suppress(OSError):
            yield from super().load_history_strings()

    def store_string(self, string: str) -> None:
        with suppress(OSError, UnicodeError):
            os.makedirs(os.path.dirname(self.filename), mode=0o700, exist_ok=True)
            super().store_string(string)


def interact(shell: Shell, suggestions: Iterable[tuple[str, str]], stops: Collection[signal.Signals]) -> None:
    """Run what the user types, until they leave or one of the signals in `stops` arrives."""
    # When results are being sent to a file, the editor draws on the standard error instead.
    screen = None if sys.stdout.isatty() else create_output(always_prefer_tty=True)
    editor: PromptSession[str] = PromptSession(
        multiline=True,
        prompt_continuation=lambda width, line, is_wrapped: "" if is_wrapped else "-> ".rjust(width),
        key_bindings=_statement_keys(),
        history=History(),
        completer=SqlCompleter(lambda: shell.connections.current_session),
        complete_while_typing=False,
        lexer=PygmentsLexer(PostgresLexer),
        style=Style.from_dict(HIGHLIGHTS),
        include_default_pygments_style=False,
        enable_suspend=True,
        output=screen,
    )
    data_editor: PromptSession[str] = PromptSession("data, or \\. to end> ", key_bindings=_data_keys(), output=screen)
    shell.output.uses_pager = True
    shell.read_line = partial(_read_line, data_editor)
    if (console := Console()).color_system and not console.no_color and sys.stderr.isatty():
        shell.output.paint = lambda text, style: console.get_style(style).render(text)

    shell.output.say(f"minidb {__version__}. Type \\? for help and \\q to leave.")
    for purpose, suggestion in suggestions:
        shell.output.say(f"\n-- {purpose}", "dim")
        shell.output.say(suggestion)
    shell.output.say("")
    _run_until_left(shell, editor, screen, stops)


def _run_until_left(
    shell: Shell, editor: PromptSession[str], screen: Screen | None, stops: Collection[signal.Signals]
) -> None:
    """Unsaved changes are dropped only if the user agrees. After any other ending they go to a rescue file."""
    stopping = Event()

    def stop(number: int, frame: FrameType | None) -> None:
        """Act as Ctrl-C does, which is the safe way to interrupt both the editor and a statement."""
        stopping.set()
        if get_app_or_none():
            signal.raise_signal(signal.SIGINT)
        elif callable(on_ctrl_c := signal.getsignal(signal.SIGINT)):
            on_ctrl_c(signal.SIGINT, frame)  # it needs the frame that was interrupted

    for number in stops:
        signal.signal(number, stop)
    shell.saver.mark_saved()
    has_agreed = False
    try:
        while not (has_agreed or stopping.is_set() or shell.output.reader_left):
            with suppress(ReportedError, KeyboardInterrupt):
                wants_to_leave = _take_input(editor, shell)
                has_agreed = wants_to_leave and _confirm_leaving(shell, screen)
    except EOFError:  # the question got no answer
        pass
    finally:
        if not has_agreed and shell.saver.has_unsaved_changes:
            for number in signal.SIGINT, *stops:
                signal.signal(number, signal.SIG_IGN)
            shell.saver.rescue(shell.output)


def _take_input(editor: PromptSession[str], shell: Shell) -> bool:
    """Read one input and run it. Return whether the user asked to leave."""
    try:
        shell.resume_ready(Script(""))
        script = _as_script(_ask(editor, shell))
        shell.run(script)
    except SqlError as error:
        shell.output.error(error)
        return False
    except EOFError:
        return True
    return script.has_quit


def _confirm_leaving(shell: Shell, screen: Screen | None) -> bool:
    if shell.database.has_file:
        return True
    has_open_writes = any(transaction.participants for transaction in list(shell.database.transactions.open))
    if has_open_writes:
        question = "There are unsaved changes, which COMMIT and \\dump FILE would save. Leave anyway? [y/N] "
    elif shell.saver.has_unsaved_changes:
        question = "There are unsaved changes, which \\dump FILE would save. Leave anyway? [y/N] "
    else:
        return True
    answer: str = PromptSession(question, output=screen).prompt()
    return answer.strip().lower() in ("y", "yes")


def _ask(editor: PromptSession[str], shell: Shell) -> str:
    connections = shell.connections

    async def report_timeouts() -> None:
        while connections.tasks:
            await asyncio.sleep(0.2)
            if connections.next_ready():
                async with in_terminal():
                    with suppress(ReportedError):
                        shell.resume_ready(Script(""))

    def watch() -> None:
        editor.app.create_background_task(report_timeouts())

    try:
        return editor.prompt(partial(_prompt, shell), pre_run=watch)
    except KeyboardInterrupt:
        if not editor.default_buffer.text and (task := connections.tasks.get(connections.current)):
            task.cancel()
        raise


def _prompt(shell: Shell) -> StyleAndTextTuples:
    connections, name = shell.connections, shell.connections.current
    session = connections.current_session
    style, mark = PROMPTS[session.status]
    label = ""
    if name in connections.tasks:
        label = f"[{name}, waiting] "
    elif len(connections.sessions) > 1:
        label = f"[{name}] "
    return [("bold ansicyan", label), (style, clip(session.database_name, 63) + mark)]


def _as_script(text: str) -> Script:
    text = typed_text(_plain_word(text) or text)
    lines = [line.strip() for line in text.split("\n")]
    if lines[-1] == "\\q" and not last_piece(text).startswith("\\"):
        return Script("\\q")  # it came in the middle of a statement, which is abandoned
    return Script(text, holds_data="\\." in lines)  # a COPY may be pasted together with its data


def _plain_word(text: str) -> str | None:
    return PLAIN_WORDS.get(text.strip("; \n").lower())


def _read_line(editor: PromptSession[str]) -> bytes:
    try:
        return editor.prompt().encode(errors="surrogateescape") + b"\n"
    except EOFError:
        return b""


def _statement_keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def run_or_continue(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if is_complete(buffer.text) or _plain_word(buffer.text):
            buffer.validate_and_handle()
        else:
            buffer.insert_text("\n")

    keys.add("escape", "enter")(lambda event: event.current_buffer.insert_text("\n"))

    @keys.add("tab")
    def complete_or_indent(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state:
            buffer.complete_next()
        elif buffer.document.current_line_before_cursor.strip():
            buffer.start_completion(insert_common_part=True)
        else:
            buffer.insert_text("    ")

    return keys


def _data_keys() -> KeyBindings:
    keys = KeyBindings()
    keys.add("tab")(lambda event: event.current_buffer.insert_text("\t"))
    return keys
