"""The part of the parser that reads the statements which run SQL: plain ones, EXECUTE, and those for cursors.

SELECT name INTO who FROM student WHERE id = 7        becomes        SELECT name FROM student WHERE id = 7, into who
"""

from minidb.features.plpgsql import syntax
from minidb.features.plpgsql.declarations import DeclarationParser
from minidb.features.plpgsql.syntax import Body, Statement
from minidb.features.routines.fragments import Fragment, Reference, Variable
from minidb.kernel.errors import unsupported


class SqlParser(DeclarationParser):
    def sql_statement(self) -> Statement:
        """INTO is cut out of the text, unless it is the INTO of INSERT INTO."""
        text = self.text_until("into", ";")
        while self.at("into") and self.peek(-1).word in ("insert", "merge"):
            text += f" {self.take().value} {self.text_until('into', ';')}"
        into, strict = self._into()
        return syntax.RunSql(self.fragment(f"{text} {self.text_until(';')}"), into, strict)

    def _into(self) -> tuple[list[Reference], bool]:
        if not self.accept("into"):
            return [], False
        strict = bool(self.accept("strict"))
        return self.separated(self.target), strict

    def execute(self) -> Statement:
        """INTO and USING may come in either order."""
        text = self.expression("into", "using", ";")
        into, strict = self._into()
        query = syntax.Dynamic(text, self._using("into", ";"))
        if not into:
            into, strict = self._into()
        return syntax.RunSql(query, into, strict, discards_rows=True)

    def _using(self, *stops: str) -> list[Fragment]:
        self.may_use_tables = True  # nobody knows what EXECUTE will run
        return self.separated(lambda: self.expression(",", *stops)) if self.accept("using") else []

    def query(self, stop: str) -> syntax.Sql:
        if self.accept("execute"):
            return syntax.Dynamic(self.expression("using", stop), self._using(stop))
        return self.fragment(self.text_until(stop))

    # Cursors

    def open(self) -> Statement:
        cursor = self.cursor()
        if cursor in self.cursors:
            return syntax.Open(cursor, *self.cursor_query(cursor))
        self.refuse_scrolling()
        self.expect("for")
        return syntax.Open(cursor, self.query(";"))

    def cursor_query(self, variable: Variable) -> tuple[Fragment, Body]:
        """Read the arguments of a bound cursor, as assignments to its parameters."""
        parameters, query = self.cursors[variable]
        arguments: list[Statement] = []
        for parameter in parameters:
            self.expect("," if arguments else "(")
            if self.peek(1).word == ":=":
                raise unsupported("named arguments for a cursor")
            arguments.append(
                syntax.Assign(Reference(parameter), self.expression(",", ")"), line=self.line, title="OPEN")
            )
        if arguments:
            self.expect(")")
        return query, tuple(arguments)

    def fetch(self) -> Statement:
        only_moves = self.peek(-1).word == "move"
        self.accept("next", "forward")
        self.accept("from", "in")
        if self.peek(1).word not in ("into", ";", "."):
            raise unsupported("FETCH or MOVE to any row but the next")
        cursor = self.cursor()
        if not only_moves:
            self.expect("into")
        return syntax.Fetch(cursor, [] if only_moves else self.separated(self.target))

    def end_transaction(self) -> Statement:
        if self.at("and", "to"):
            raise unsupported("this form of COMMIT or ROLLBACK in PL/pgSQL")
        return syntax.EndTransaction(commits=self.peek(-1).word == "commit")
