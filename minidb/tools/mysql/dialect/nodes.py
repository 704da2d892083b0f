"""The statements and clauses that only MySQL has. All the others parse to the engine's own nodes."""

from typing import NamedTuple, TypeAlias

from attrs import frozen

from minidb.kernel.parser import ast


class Placeholder(NamedTuple):
    """A value that is filled in each time the statement runs. To the engine it is a parameter."""

    source: str
    """`?`, a variable such as `@@version`, or a function of the session such as `database()`."""
    number: int


@frozen
class Steps(ast.Node):
    """One statement of MySQL's that is several of the engine's. They succeed or fail together."""

    steps: tuple[ast.Definition, ...]
    collation: str | None = None
    """The default that CREATE TABLE asks for."""
    engine: str | None = None
    """The storage engine that it asks for, unless that is InnoDB."""
    is_temporary: bool = False
    """Whether it has the word TEMPORARY. Such a statement does not end a transaction."""


@frozen
class OnDuplicateKey(ast.Clause):
    """What an INSERT does with a row whose key is taken. With neither field it skips the row, as INSERT IGNORE does."""

    assignments: tuple[ast.Assignment, ...] = ()
    deletes_rows: bool = False
    """True for REPLACE."""


@frozen
class LockTables(ast.Node):
    tables: tuple[ast.TableName, ...]
    """UNLOCK TABLES names none."""


@frozen
class Use(ast.Node):
    database: str


@frozen
class Kill(ast.Node):
    connection: int
    only_query: bool


@frozen
class SetVariables(ast.Node):
    items: tuple[tuple[str, ast.Expression], ...]
    """Each name begins with `@@` or `@`."""


@frozen
class Listing(ast.Node):
    """SHOW or DESCRIBE."""

    subject: str
    source: ast.TableName | None = None
    pattern: str | None = None
    full: bool = False


Tree: TypeAlias = ast.Statement | Steps | LockTables | Use | Kill | SetVariables | Listing
