"""Durability: database files, with a write-ahead log, checkpoints and recovery.

minidb keeps all its data in memory, and never reads a page from disk to answer a query. The files only have to bring
that memory back after a crash. There are two:

    school.db       a *checkpoint*: all that had been committed at one moment
    school.db-wal   the *write-ahead log*: the changes of each transaction that has committed since

COMMIT appends the transaction's changes to the log, followed by a commit record. It then *syncs* the log, which means
that it waits until the disk has it. Only after that do the changes become visible, and is the client told.

    7 INSERT student   7 COMMIT   9 DELETE student   8 INSERT course   9 COMMIT   (crash)

*Recovery* reads the checkpoint, and then redoes each transaction that has a commit record: here 7 and 9. It discards 8.
Uncommitted changes never reach a checkpoint, so there is nothing to undo. A textbook calls this a no-steal, no-force
policy with redo logging. A new checkpoint from time to time keeps the log, and so the time of recovery, short.

Read the files in this order. docs/file-format.md describes the bytes.

disk.py         The few calls to the operating system. Tests replace them with a disk that loses power.
records.py      A record, with its checksum. Both files are a header followed by records.
log.py          Appending and syncing, with group commit.
changes.py      The records that describe a transaction, or a whole snapshot.
rows.py         Rows as bytes.
database.py     A server with a file: the order of events in a commit and in a checkpoint.
gate.py         How a checkpoint finds a moment at which no commit is half done.
files.py        Replacing the two files so that a crash at any point loses nothing.
recovery.py     Reading both files, and telling a torn tail from damage.
loading.py      Building the tables from what was read.

The feature subclasses `Database`, and uses `run_command`, `add_setting` and the deparser's `define`. This file adds
CHECKPOINT and the setting `synchronous_commit`. Without a database file, both are accepted and do nothing.
"""

from attrs import frozen

from minidb.kernel.errors import Span
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords
from minidb.kernel.parser.rules import rule
from minidb.kernel.session.commands import run_command
from minidb.kernel.session.execution import Execution
from minidb.kernel.settings import SWITCH, Kind, add_setting

NEEDS = ("alter", "create_table_as", "databases", "deparser", "drivers", "encodings", "locales", "schemas")
FOR_TOOLS = True

add_keywords("CHECKPOINT")


@frozen
class Checkpoint(ast.Statement):
    pass


@rule("statement: CHECKPOINT")
def checkpoint(span: Span) -> Checkpoint:
    return Checkpoint(span=span)


@run_command.register
def run_checkpoint(statement: Checkpoint, execution: Execution) -> Result:
    execution.state.database.checkpoint()
    return Result("CHECKPOINT")


def _parse_level(text: str) -> str:
    """PostgreSQL's other levels are about replicas. There are none, so those mean the same as on."""
    if text.lower() in ("local", "remote_write", "remote_apply"):
        return text.lower()
    assert SWITCH.parse
    return SWITCH.show(SWITCH.parse(text))


add_setting("synchronous_commit", "on", Kind(_parse_level), "Off, COMMIT does not wait until the disk has the log.")
