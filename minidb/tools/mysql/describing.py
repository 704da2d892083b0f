"""DESCRIBE and SHOW CREATE TABLE: a table's definition in MySQL's words. This undoes what `schema` has done.

A check that records a type becomes that type again, and a translated expression gets its operators back:

    age smallint CONSTRAINT "type tinyint of age" CHECK (...)      `age` tinyint(4) DEFAULT NULL
    CHECK (mysql_at_least(age, 18))                                CHECK (`age` >= 18)
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Self

from attrs import frozen

from minidb.features.bytea import BYTEA
from minidb.features.checks import Check
from minidb.features.defaults import default_definition, default_tree
from minidb.features.deparser.printer import join_words
from minidb.features.foreign_keys.key import ForeignKey
from minidb.features.sequences.sequence import find_sequence
from minidb.kernel.catalog.table import Relation, Table, TableColumn
from minidb.kernel.errors import SqlError, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import NOWHERE
from minidb.kernel.types.base import Category
from minidb.tools.mysql.charsets import database_collation
from minidb.tools.mysql.column_types import type_text
from minidb.tools.mysql.databases import MysqlNamespace
from minidb.tools.mysql.labels import column_spellings
from minidb.tools.mysql.schema import table_options
from minidb.tools.mysql.storing import sequence_of
from minidb.tools.mysql.translation.conversions import FUNCTIONS
from minidb.tools.mysql.translation.declared import CHECK_NAME, ON_UPDATE, declared_column
from minidb.tools.mysql.translation.expressions import OPERATORS
from minidb.tools.mysql.translation.operators import COMPARISONS

_SHOWN_TYPES = {
    "tinyint": "tinyint(4)", "smallint": "smallint(6)", "mediumint": "mediumint(9)", "int": "int(11)",
    "bigint": "bigint(20)", "tinyint unsigned": "tinyint(3) unsigned", "smallint unsigned": "smallint(5) unsigned",
    "mediumint unsigned": "mediumint(8) unsigned", "int unsigned": "int(10) unsigned",
    "bigint unsigned": "bigint(20) unsigned", "year": "year(4)",
}  # fmt: skip
_UNCHECKED_TYPES = {"timestamp": "datetime", "timestamptz": "timestamp", "text": "longtext", "bytea": "longblob"}
_ENGINES = {"innodb": "InnoDB", "myisam": "MyISAM", "aria": "Aria", "memory": "MEMORY", "heap": "MEMORY"}
_SYMBOLS = {f"mysql_{name}": symbol for symbol, name in OPERATORS.items()} | {"mysql_like": "like"}
_ESCAPES = str.maketrans({"'": "''", "\\": "\\\\", "\n": "\\n", "\r": "\\r"})


@frozen
class Describer:
    relation: Relation
    names: MysqlNamespace
    spellings: dict[str, str]
    """Each column's name as it was declared."""

    @classmethod
    def of(cls, name: ast.TableName, names: MysqlNamespace) -> Self:
        names = names.named(name.schema)
        relation = names.relation(name.name, name.schema)
        pairs = zip(relation.columns, column_spellings(name, names), strict=False)
        return cls(relation, names, {column.name: spelling for column, spelling in pairs})

    def columns(self) -> Iterator[tuple[str | None, ...]]:
        """Yield the rows of DESCRIBE."""
        for position, column in enumerate(self.relation.columns):
            default = default_definition(column, self.names)
            match default_tree(column):
                case ast.Cast(ast.String(default)):
                    pass
                case ast.Keyword(None) | None:
                    default = None
                case _:
                    with suppress(SqlError):
                        default = self._default(column)
            key = _key(self.relation, position) if isinstance(self.relation, Table) else ""
            may_be_null, extra = "NO" if column.not_null else "YES", self._extra(position).lower()
            yield self.spellings.get(column.name, column.name), self._type(position), may_be_null, key, default, extra

    def create_table(self) -> str:
        if not isinstance(table := self.relation, Table):
            raise unsupported("SHOW CREATE TABLE of anything but a table")
        if table.generated or not all(index.is_plain and index.is_immediate for index in table.indexes):
            raise unsupported("SHOW CREATE TABLE with a generated column, or an index that MySQL lacks")
        options = table_options(table, self.names.catalog)
        collation = options.get("COLLATE") or database_collation(self.names.catalog.collation)
        lines = [self._column(position, collation) for position in range(len(table.columns))]
        body = ",\n  ".join([*lines, *self._indexes(table), *self._constraints(table)])
        counters = [find_sequence(name, self.names).counter for name in filter(None, map(sequence_of, table.columns))]
        return join_words(
            f"CREATE {'TEMPORARY ' * table.is_temporary}TABLE {_name(table.name)} (\n  {body}\n)",
            f"ENGINE={_ENGINES[options.get('ENGINE', 'innodb')]}",
            *(f"AUTO_INCREMENT={number}" for each in counters if (number := each.last + each.is_called) > 1),
            f"DEFAULT CHARSET={collation.partition('_')[0]} COLLATE={collation}",
        )

    # Columns

    def _column(self, position: int, table_collation: str) -> str:
        column = self.relation.columns[position]
        words = [self._column_list([position]), self._type(position)]
        if column.type.category is Category.STRING and (own := database_collation(column.collation)) != table_collation:
            words.append(f"CHARACTER SET {own.partition('_')[0]} COLLATE {own}")
        words.append("NOT NULL" if column.not_null else "NULL" * words[1].startswith("timestamp"))
        if default := self._default(column):
            words.append(f"DEFAULT {default}")
        return join_words(*words, self._extra(position))

    def _type(self, position: int) -> str:
        declared, stored = declared_column(self.relation, position), self.relation.columns[position].type
        if declared.members:
            return f"{declared.type}({','.join(map(_string, declared.members))})"
        name = declared.type.removesuffix(ON_UPDATE)
        name = name or type_text(_UNCHECKED_TYPES.get(stored.short_name, stored.short_name), stored.modifiers)
        return _SHOWN_TYPES.get(name, name)

    def _default(self, column: TableColumn) -> str | None:
        match None if sequence_of(column) else default_tree(column):
            case None:
                return None if column.not_null else "NULL"
            case ast.Cast(ast.String(number)) if column.type.category is Category.NUMBER:
                return number
            case tree:
                return self._operand(tree)

    def _extra(self, position: int) -> str:
        column = self.relation.columns[position]
        if declared_column(self.relation, position).type.endswith(ON_UPDATE):
            return f"ON UPDATE current_timestamp({column.type.modifiers[0] or ''})"
        return "AUTO_INCREMENT" if sequence_of(column) else ""

    def _column_list(self, positions: Iterable[int], between: str = ",") -> str:
        return between.join(self._column_name(self.relation.columns[position].name) for position in positions)

    def _column_name(self, name: str) -> str:
        return _name(self.spellings.get(name, name))

    # Keys and checks

    def _indexes(self, table: Table) -> Iterator[str]:
        for index in sorted(table.indexes, key=lambda index: (index is not table.primary_key, not index.unique)):
            kind = f"{'UNIQUE ' * index.unique}KEY {_name(index.name.removeprefix(table.name + '_'))}"
            columns = self._column_list(key.position for key in index.keys)
            yield f"{'PRIMARY KEY' if index is table.primary_key else kind} ({columns})"

    def _constraints(self, table: Table) -> Iterator[str]:
        for key in table.constraints_of(ForeignKey):
            parent = self.names.catalog.table(key.parent_oid)
            described = self.of(ast.TableName(parent.name, parent.schema, span=NOWHERE), self.names)
            actions = {"DELETE": key.on_delete, "UPDATE": key.on_update}
            yield join_words(
                f"CONSTRAINT {_name(key.name)} FOREIGN KEY ({self._column_list(key.columns, ', ')})",
                f"REFERENCES {_name(parent.name)} ({described._column_list(key.parent_columns, ', ')})",
                *(f"ON {on} {act.upper()}" for on, act in actions.items() if act not in ("no action", "restrict")),
            )
        for check in table.constraints_of(Check):
            if not CHECK_NAME.match(check.name):
                yield f"CONSTRAINT {_name(check.name)} CHECK ({self._expression(check.source)})"

    # Expressions, which the catalog keeps in their translated form

    def _expression(self, node: ast.Expression) -> str:
        operand = self._operand
        match node:
            case ast.Call("mysql_strict" | "mysql_true", (inner,)):
                return self._expression(inner)
            case ast.Call(name, (left, right)) if name in _SYMBOLS:
                return f"{operand(left)} {_SYMBOLS[name]} {operand(right)}"
            case ast.Operation(symbol, (left, right)) if symbol in COMPARISONS:  # written on PostgreSQL's port
                return f"{operand(left)} {symbol} {operand(right)}"
            case ast.Call("mysql_between", (value, low, high)):
                return f"{operand(value)} between {operand(low)} and {operand(high)}"
            case ast.Call("mysql_in", (value, *items)):
                return f"{operand(value)} in ({','.join(map(operand, items))})"
            case ast.Logical(word, operands):
                return f" {word} ".join(map(operand, operands))
            case ast.Not(inner):
                return f"not {operand(inner)}"
            case ast.Is(inner, test):
                return f"{operand(inner)} is {test}"
        if text := self._simple(node):
            return text
        raise unsupported("SHOW CREATE TABLE with this kind of default or check", hint="Use DESCRIBE.")

    def _operand(self, node: ast.Expression) -> str:
        return self._simple(node) or f"({self._expression(node)})"

    def _simple(self, node: ast.Expression) -> str | None:
        """Return the text of an expression that never needs parentheses, and None for any other."""
        match node:
            case ast.Number(text):
                return text
            case ast.Cast(ast.String(text), ast.TypeName("bytea")):
                return f"X'{BYTEA.parse(text).hex()}'"
            case ast.String(text) | ast.Cast(ast.String(text)):
                return _string(text)
            case ast.Keyword(truth):
                return "NULL" if truth is None else str(int(truth))
            case ast.ColumnName(name):
                return self._column_name(name)
            case ast.Call(name, arguments) if name.startswith("mysql_") and name.removeprefix("mysql_") in FUNCTIONS:
                name = "current_timestamp" if name == "mysql_now" else name.removeprefix("mysql_")
                return f"{name}({','.join(map(self._expression, arguments))})"
        return None


def _key(table: Table, position: int) -> str:
    if table.primary_key and any(key.position == position for key in table.primary_key.keys):
        return "PRI"
    if table.unique_indexes([position]):
        return "UNI"
    return "MUL" if any(index.keys[0].position == position for index in table.indexes) else ""


def _name(text: str) -> str:
    return "`" + text.replace("`", "``") + "`"


def _string(text: str) -> str:
    return "'" + text.translate(_ESCAPES) + "'"
