"""The syntax nodes of sequences and identity columns."""

from typing import Literal

from attrs import frozen

from minidb.features.alter.nodes import Alteration, Phase
from minidb.kernel.parser import ast


@frozen
class SequenceOption(ast.Node):
    name: Literal[
        "as", "increment", "minvalue", "maxvalue", "start", "restart", "cache", "cycle", "owned by", "name", "always"
    ]
    value: int | bool | ast.TypeName | ast.TableName | ast.ColumnName | None
    """None for NO MINVALUE, NO MAXVALUE, a bare RESTART and OWNED BY NONE."""


@frozen
class CreateSequence(ast.Definition):
    sequence: ast.TableName
    options: tuple[SequenceOption, ...] = ()
    if_not_exists: bool = False


@frozen
class SetOptions(Alteration):
    """The options of ALTER SEQUENCE."""

    options: tuple[SequenceOption, ...]


@frozen
class IdentityClause(ast.Clause):
    always: bool
    options: tuple[SequenceOption, ...] = ()


class SerialClause(ast.Clause):
    """What the type `serial` adds to an integer column."""


@frozen
class SetIdentity(Alteration):
    column: ast.Name
    identity: IdentityClause | None
    """None for DROP IDENTITY."""
    if_exists: bool = False

    @property
    def phase(self) -> Phase:
        return Phase.OTHERS if self.identity else Phase.DROP_RULES


@frozen
class AlterIdentity(Alteration):
    column: ast.Name
    options: tuple[SequenceOption, ...]
    """SET GENERATED is the option `always`."""
