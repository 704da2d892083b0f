"""The syntax tree of a PL/pgSQL body. The parser has already turned each name of a variable into a `Variable`.

Some statements need no node, because they are short for others. CASE and ASSERT become an `If`, and GET DIAGNOSTICS
becomes assignments from hidden variables.
"""

from typing import NamedTuple, TypeAlias

from attrs import field, frozen

from minidb.features.routines.fragments import Fragment, Reference, Variable


@frozen
class Statement:
    line: int = field(default=0, kw_only=True)
    title: str = field(default="", kw_only=True)
    """An error's CONTEXT shows these two."""


Body: TypeAlias = tuple[Statement, ...]


class Dynamic(NamedTuple):
    """`EXECUTE text USING values`: a statement that is parsed only when it runs."""

    text: Fragment
    using: list[Fragment]


Sql: TypeAlias = Fragment | Dynamic


@frozen
class Assign(Statement):
    """`target := value`, or `target[index] := value`. A declaration without a value assigns NULL."""

    target: Reference
    value: Fragment
    index: Fragment | None = None


class Handler(NamedTuple):
    """`WHEN conditions THEN body`. A condition is a SQLSTATE, or "others"."""

    conditions: list[str]
    body: Body


@frozen
class Block(Statement):
    label: str | None
    declarations: Body
    body: Body
    handlers: tuple[Handler, ...] = ()
    diagnostics: tuple[Variable, ...] = ()
    """The variables in which the handlers find the parts of the error."""


@frozen
class If(Statement):
    branches: list[tuple[Fragment, Body]]
    otherwise: Body


@frozen
class Loop(Statement):
    """A plain LOOP, and the base class of the other loops."""

    label: str | None = field(default=None, kw_only=True)
    body: Body = field(default=(), kw_only=True)


@frozen
class While(Loop):
    condition: Fragment


@frozen
class ForRange(Loop):
    counter: Variable
    bounds: tuple[Fragment, Fragment, Fragment]
    """The first value, the last value and the step."""
    reverse: bool


@frozen
class ForRows(Loop):
    targets: list[Reference]
    query: Sql
    arguments: Body = ()
    """If the query is that of a cursor, the assignments to the cursor's parameters."""


@frozen
class ForEach(Loop):
    targets: list[Reference]
    array: Fragment


@frozen
class Jump(Statement):
    """EXIT or CONTINUE."""

    continues: bool
    label: str | None


@frozen
class Return(Statement):
    value: Fragment | None
    is_next: bool = False


@frozen
class ReturnQuery(Statement):
    query: Sql


@frozen
class Raise(Statement):
    level: str
    condition: str | None = None
    pieces: tuple[str | Fragment, ...] = ()
    """The message, with an expression in place of each `%`."""
    options: tuple[tuple[str, Fragment], ...] = ()


@frozen
class RunSql(Statement):
    query: Sql
    into: list[Reference]
    strict: bool = False
    discards_rows: bool = False


@frozen
class Open(Statement):
    cursor: Variable
    query: Sql
    arguments: Body = ()


@frozen
class Fetch(Statement):
    """FETCH, or MOVE if there are no targets."""

    cursor: Variable
    into: list[Reference]


@frozen
class Close(Statement):
    cursor: Variable


@frozen
class EndTransaction(Statement):
    commits: bool
