"""`minidb` without a subcommand: run the scripts that it was given, or else show the prompt."""

import argparse
import signal
import sys
from collections.abc import Sequence

from minidb.kernel.platform.console import stop_signals
from minidb.tools.arguments import File
from minidb.tools.demo import SUGGESTIONS, load_demo
from minidb.tools.interrupts import CtrlC
from minidb.tools.repl.script import Script, typed_text
from minidb.tools.repl.shell import Shell


def run_shell(shell: Shell, options: argparse.Namespace) -> None:
    if options.sources or not sys.stdin.isatty():
        run_sources(shell, options.demo, options.sources or [File("-")])
        shell.refuse_waiting()
        return

    from minidb.tools.repl.prompt import interact  # the line editor is slow to import, and a script has no use for it

    run_sources(shell, options.demo, [])
    suggestions = SUGGESTIONS.items() if options.demo else ()
    interact(shell, suggestions, set(stop_signals()) - {signal.SIGINT})


def run_sources(shell: Shell, with_demo: bool, sources: Sequence[File | str]) -> None:
    """Run each file of -f and each text of -c in order, until one of them quits."""
    if with_demo:
        with CtrlC(shell.session):
            load_demo(shell.session)
    for source in sources:
        if isinstance(source, File):
            script = shell.run_file(source.path)
        else:
            script = Script(typed_text(source), holds_data=False)
            shell.run(script)
        if script.has_quit:
            return
