"""The part of the parser that declares variables and looks them up.

Each variable gets its own slot in the frame of a call. A table of names says which variables are in scope. It has each
under its bare name and under the label of its block, so an inner variable hides only the bare name:

    <<outer>> DECLARE n int; BEGIN DECLARE n text; ...        outer.n -> slot 1        n -> slot 2
"""

from typing import NamedTuple

from minidb.features.deparser.printer import quote_literal
from minidb.features.plpgsql.statements import (
    Assign,
    Body,
    Located,
)
from minidb.features.plpgsql.tokens import Tokens
from minidb.features.routines.binder import may_use_tables
from minidb.features.routines.fragments import Fragment, Reference, Variable, VariableNames, find_reference
from minidb.features.routines.routine import column_type
from minidb.features.routines.values import REFCURSOR
from minidb.features.whole_rows.types import RECORD, row_type
from minidb.kernel.binder.expressions import bind_type
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import parse
from minidb.kernel.types.base import SqlType


class BoundCursor(NamedTuple):
    """A cursor that was declared together with its query."""

    parameters: list[Variable]
    query: Fragment


class DeclarationParser(Tokens):
    def __init__(self, source: str, catalog_names: Namespace) -> None:
        super().__init__(source)
        self.catalog_names = catalog_names
        self.variables: list[Variable] = []
        self.names: VariableNames = {}
        self.cursors: dict[Variable, BoundCursor] = {}
        self.on_conflict = "error"
        self.may_use_tables = False

    def declare(self, name: str, sql_type: SqlType | None, label: str | None = None, **options: bool) -> Variable:
        self.variables.append(Variable(len(self.variables), name, sql_type, **options))
        self.give_name(name, self.variables[-1], label)
        return self.variables[-1]

    def give_name(self, name: str, variable: Variable, label: str | None = None) -> None:
        """This makes a new table, because the fragments that are parsed already must keep theirs."""
        self.names = {**self.names, (name,): variable, (label or "", name): variable}

    # Pieces of SQL

    def fragment(self, sql: str) -> Fragment:
        trees = parse(sql, insert_shortcut=False)
        if not trees:
            raise self.error("missing SQL statement")
        self.may_use_tables |= may_use_tables(trees[0], self.catalog_names)
        return Fragment(trees[0], self.names, self.on_conflict)

    def expression(self, *stops: str, template: str = "{}") -> Fragment:
        if self.at(*stops):
            raise self.error("missing expression")
        return self.fragment("SELECT " + template.format(self.text_until(*stops)))

    # Uses of variables

    def reference(self) -> Reference:
        path = self.path()
        if found := find_reference(path, self.names):
            return found
        raise SqlError(SqlState.SYNTAX_ERROR, f'"{".".join(path)}" is not a known variable')

    def target(self) -> Reference:
        target = self.reference()
        if target.variable.is_constant:
            raise SqlError(SqlState.ERROR_IN_ASSIGNMENT, f'variable "{target.variable.name}" is declared CONSTANT')
        return target

    def cursor(self) -> Variable:
        variable, self.may_use_tables = self.reference().variable, True
        if variable.type != REFCURSOR:
            message = f'variable "{variable.name}" must be of type cursor or refcursor'
            raise SqlError(SqlState.DATATYPE_MISMATCH, message)
        return variable

    # DECLARE

    def declarations(self, label: str | None) -> Body:
        """Return the assignments that give the variables of a block their first values."""
        assignments, declared = [], set()
        while not self.at("begin"):
            if self.accept("declare"):
                continue
            if self.peek().value in declared:
                raise self.error("duplicate declaration")
            line, name = self.line, self.name()
            declared.add(name)
            if self.accept("alias"):
                self.expect("for")
                self.give_name(name, self.reference().variable, label)
            else:
                is_cursor = self.at("cursor", "no", "scroll")
                variable, value = self._cursor(name, label) if is_cursor else self._variable(name, label)
                place = f"line {line} at variable initialization"
                assignments.append(Located(place, Assign(Reference(variable), value)))
            self.expect(";")
        return Body(assignments)

    def _variable(self, name: str, label: str | None) -> tuple[Variable, Fragment]:
        is_constant = bool(self.accept("constant"))
        sql_type = self._type(";", ":=", "=", "default", "not", "collate")
        if self.at("collate"):
            raise unsupported("COLLATE for a variable")
        not_null = bool(self.accept("not") and self.expect("null"))
        if not_null and self.at(";"):
            message = f'variable "{name}" must have a default value, since it\'s declared NOT NULL'
            raise SqlError(SqlState.NULL_VALUE_NOT_ALLOWED, message)
        value = self.expression(";") if self.accept(":=", "=", "default") else self.fragment("SELECT NULL")
        return self.declare(name, sql_type, label, is_constant=is_constant, not_null=not_null), value

    def _cursor(self, name: str, label: str | None) -> tuple[Variable, Fragment]:
        """The variable holds the name of a portal, which at first is its own name."""
        self.refuse_scrolling()
        self.expect("cursor")
        outside, parameters = self.names, []
        if self.accept("("):
            parameters = self.separated(lambda: self.declare(self.name(), self._type(",", ")"), name))
            self.expect(")")
        self.expect("for", "is")
        cursor = BoundCursor(parameters, self.fragment(self.text_until(";")))
        self.names = outside

        variable = self.declare(name, REFCURSOR, label)
        self.cursors[variable] = cursor
        return variable, self.fragment(f"SELECT {quote_literal(name)}")

    def refuse_scrolling(self) -> None:
        if self.at("scroll"):
            raise unsupported("SCROLL cursors")
        if self.accept("no"):
            self.expect("scroll")

    def _type(self, *stops: str) -> SqlType | None:
        """Return None for `record`, which takes the type of each row that is assigned to it."""
        if self.word_ahead("%", *stops) == "%":
            path = self.path()
            self.expect("%")
            if self.expect("type", "rowtype") == "rowtype":
                return row_type(self.catalog_names.relation(path[-1], ".".join(path[:-1]) or None))
            return self.names[path].type if path in self.names else column_type(path, self.catalog_names)

        match parse(f"SELECT CAST(NULL AS {self.text_until(*stops)})"):
            case [ast.Query(ast.Select([ast.Target(ast.Cast(type=name))]))]:
                sql_type = bind_type(name, self.catalog_names)
                return None if sql_type == RECORD else sql_type
        raise self.error()
