"""CHECKPOINT, and the setting `synchronous_commit`. Without a file, both are accepted and do nothing."""

from attrs import frozen

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords
from minidb.kernel.parser.rules import rule
from minidb.kernel.settings import SWITCH, Kind, add_setting

add_keywords("CHECKPOINT")


@frozen
class Checkpoint(ast.Statement):
    pass


@rule("statement: CHECKPOINT")
def checkpoint(span: Span) -> Checkpoint:
    return Checkpoint(span=span)


def _parse_level(text: str) -> str:
    """PostgreSQL's other levels are about replicas. There are none, so those mean the same as on."""
    if text.lower() in ("local", "remote_write", "remote_apply"):
        return text.lower()
    assert SWITCH.parse
    return SWITCH.show(SWITCH.parse(text))


add_setting("synchronous_commit", "on", Kind(_parse_level), "Off, COMMIT does not wait until the disk has the log.")
