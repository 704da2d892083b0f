"""The part of the parser that reads the statements which run SQL: plain ones, EXECUTE, and those for cursors.

SELECT name INTO who FROM student WHERE id = 7        becomes        SELECT name FROM student WHERE id = 7, into who
"""

from minidb.features.plpgsql.activation import Dynamic, Sql
from minidb.features.plpgsql.declarations import DeclarationParser
from minidb.features.plpgsql.queries import Fetch, Open, RunSql
from minidb.features.plpgsql.statements import Assign, Body, EndTransaction, Statement
from minidb.features.routines.fragments import Fragment, Reference, Variable
from minidb.kernel.errors import unsupported


class SqlParser(DeclarationParser):
    def sql_statement(self) -> Statement:
        """INTO is cut out of the text, unless it is the INTO of INSERT INTO."""
        text = self.text_until("into", ";")
        while self.at("into") and self.peek(-1).word in ("insert", "merge"):
            text += f" {self.take().value} {self.text_until('into', ';')}"
        into, strict = self._into()
        return RunSql(self.fragment(f"{text} {self.text_until(';')}"), into, strict)

    def _into(self) -> tuple[list[Reference], bool]:
        if not self.accept("into"):
            return [], False
        strict = bool(self.accept("strict"))
        return self.separated(self.target), strict

    def execute(self) -> Statement:
        """INTO and USING may come in either order."""
        text = self.expression("into", "using", ";")
        into, strict = self._into()
        query = Dynamic(text, self._using("into", ";"))
        if not into:
            into, strict = self._into()
        return RunSql(query, into, strict, discards_rows=True)

    def _using(self, *stops: str) -> list[Fragment]:
        self.may_use_tables = True  # nobody knows what EXECUTE will run
        return self.separated(lambda: self.expression(",", *stops)) if self.accept("using") else []

    def query(self, stop: str) -> Sql:
        if self.accept("execute"):
            return Dynamic(self.expression("using", stop), self._using(stop))
        return self.fragment(self.text_until(stop))

    # Cursors

    def open(self) -> Statement:
        cursor = self.cursor()
        if cursor in self.cursors:
            return Body([self.cursor_arguments(cursor), Open(cursor, self.cursors[cursor].query)])
        self.refuse_scrolling()
        self.expect("for")
        return Open(cursor, self.query(";"))

    def cursor_arguments(self, cursor: Variable) -> Body:
        """Read the arguments of a bound cursor, as assignments to its parameters."""
        assignments: list[Statement] = []
        for parameter in self.cursors[cursor].parameters:
            self.expect("," if assignments else "(")
            if self.peek(1).word == ":=":
                raise unsupported("named arguments for a cursor")
            assignments.append(Assign(Reference(parameter), self.expression(",", ")")))
        if assignments:
            self.expect(")")
        return Body(assignments)

    def fetch(self) -> Statement:
        only_moves = self.peek(-1).word == "move"
        self.accept("next", "forward")
        self.accept("from", "in")
        if self.peek(1).word not in ("into", ";", "."):
            raise unsupported("FETCH or MOVE to any row but the next")
        cursor = self.cursor()
        if not only_moves:
            self.expect("into")
        return Fetch(cursor, [] if only_moves else self.separated(self.target))

    def end_transaction(self) -> Statement:
        if self.at("and", "to"):
            raise unsupported("this form of COMMIT or ROLLBACK in PL/pgSQL")
        return EndTransaction(commits=self.peek(-1).word == "commit")
