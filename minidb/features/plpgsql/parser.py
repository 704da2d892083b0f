"""The parser of PL/pgSQL's statements. It works by *recursive descent*: each kind of statement has a method.

A method looks at the next token to decide what comes, and calls other methods for the parts. So the methods read like
the grammar. For `WHILE condition LOOP statements END LOOP`:

    statement() sees WHILE, and calls _loop()
        _loop() calls expression("loop") for the condition, and then statements()
            statements() calls statement() for each

SQL itself has too many forms for this to stay short, which is why the kernel's parser is made from tables.
"""

from collections.abc import Callable
from functools import partial

from minidb.features.plpgsql import loops
from minidb.features.plpgsql.activation import Dynamic, Sql
from minidb.features.plpgsql.declarations import DeclarationParser
from minidb.features.plpgsql.messages import ERROR_PARTS, RAISE_OPTIONS, Raise, condition_code, split_format
from minidb.features.plpgsql.queries import Close, Fetch, Open, ReturnQuery, RunSql
from minidb.features.plpgsql.statements import (
    Assign,
    Block,
    Body,
    EndTransaction,
    Handler,
    If,
    Jump,
    Located,
    Return,
    Statement,
    Try,
)
from minidb.features.routines.fragments import Fragment, Reference, Variable
from minidb.features.routines.routine import Routine
from minidb.features.routines.values import VOID
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT


class Parser(DeclarationParser):
    def __init__(self, routine: Routine, catalog_names: Namespace) -> None:
        super().__init__(routine.source, catalog_names)
        self.routine = routine
        self._enclosing: list[tuple[str | None, bool]] = []
        """The label of each block and loop around this place, and whether it is a loop."""

    def program(self) -> Statement:
        if self.accept("#"):
            self.expect("variable_conflict")
            self.on_conflict = self.expect("error", "use_column", "use_variable")
        block = self._block(self._label())
        self.accept(";")
        if self.peek().kind:
            raise self.error()
        return block

    def statements(self) -> Body:
        body = []
        while not self.at("end", "else", "elsif", "elseif", "when", "exception"):
            body.append(self.statement())
            self.expect(";")
        return Body(body)

    def statement(self) -> Statement:
        label, outside = self._label(), self.names
        line, word = self.line, self.peek().word or ""
        if self.at("declare", "begin"):
            title, statement = "statement block", self._block(label)
        elif self.at("loop", "while", "for", "foreach"):
            title, statement = word.upper(), self._loop(label)
        elif label:
            raise self.error()
        elif self._at_assignment():
            title, statement = "assignment", self._assignment()
        elif self.at(*STATEMENTS):
            title, statement = word.upper().replace("GET", "GET DIAGNOSTICS"), STATEMENTS[self.take().value](self)
        else:
            title, statement = "SQL statement", self._sql_statement()
        self.names = outside
        return Located(f"line {line} at {title}", statement)

    # Blocks and labels

    def _label(self) -> str | None:
        if not self.accept("<<"):
            return None
        label = self.name()
        self.expect(">>")
        return label

    def _end_label(self, label: str | None) -> None:
        """END may repeat the label."""
        self._enclosing.pop()
        if not self.at(";", "") and self.name() != label:
            raise SqlError(SqlState.SYNTAX_ERROR, "the label after END differs from that of its block")

    def _block(self, label: str | None) -> Statement:
        self._enclosing.append((label, False))
        declarations = self.declarations(label) if self.at("declare") else Body()
        self.expect("begin")
        body = self.statements()
        block = Block(label, declarations, self._handlers(body) if self.accept("exception") else body)
        self.expect("end")
        self._end_label(label)
        return block

    def _handlers(self, body: Body) -> Statement:
        diagnostics = [self.declare(f" {part}", TEXT, is_constant=True) for part in ERROR_PARTS]
        self.give_name("sqlstate", diagnostics[0])
        self.give_name("sqlerrm", diagnostics[1])
        self.expect("when")
        return Try(body, self.separated(self._handler, "when"), diagnostics)

    def _handler(self) -> Handler:
        codes = self.separated(lambda: self.accept("others") or condition_code(self._condition()), "or")
        self.expect("then")
        return Handler(codes, self.statements())

    def _condition(self) -> str:
        return self.string() if self.accept("sqlstate") else self.name()

    # Assignments and conditions

    def _at_assignment(self) -> bool:
        ahead = 1
        while self.peek(ahead).word == ".":
            ahead += 2
        return self.peek(ahead).word in (":=", "=", "[")

    def _assignment(self) -> Statement:
        target, index = self.target(), None
        if self.accept("["):
            index = self.expression("]")
            self.expect("]")
        self.expect(":=", "=")
        return Assign(target, self.expression(";"), index)

    def _get_diagnostics(self) -> Statement:
        is_stacked = self.accept("current", "stacked") == "stacked"
        self.expect("diagnostics")

        def item() -> Statement:
            target = self.target()
            self.expect(":=", "=")
            if self.at("pg_context", "pg_datatype_name"):
                raise unsupported(f"the diagnostic {self.name().upper()}")
            name = " " + self.expect(*(ERROR_PARTS if is_stacked else ["row_count"]))
            if (name,) not in self.names:
                message = "GET STACKED DIAGNOSTICS cannot be used outside an exception handler"
                raise SqlError(SqlState.STACKED_DIAGNOSTICS_ACCESSED_WITHOUT_ACTIVE_HANDLER, message)
            return Assign(target, self.fragment(f'SELECT "{name}"'))

        return Body(self.separated(item))

    def _branch(self, template: str = "{}") -> tuple[Fragment, Statement]:
        condition = self.expression("then", template=template)
        self.expect("then")
        return condition, self.statements()

    def _if(self) -> Statement:
        branches = self.separated(self._branch, "elsif", "elseif")
        otherwise = self.statements() if self.accept("else") else Body()
        self.expect_all("end", "if")
        return If(branches, otherwise)

    def _case(self) -> Statement:
        """`CASE x WHEN 1, 2 THEN` becomes `subject := x; IF subject IN (1, 2) THEN`."""
        first, template = [], "{}"
        if not self.at("when"):
            value = self.expression("when")
            first.append(Assign(Reference(self.declare(" subject", None)), value))
            template = '" subject" IN ({})'
        self.expect("when")
        branches = self.separated(lambda: self._branch(template), "when")
        not_found: Statement = Raise("exception", "case_not_found", ["case not found"])
        otherwise = self.statements() if self.accept("else") else not_found
        self.expect_all("end", "case")
        return Body([*first, If(branches, otherwise)])

    # Loops

    def _loop(self, label: str | None) -> Statement:
        self._enclosing.append((label, True))
        word = self.accept("while", "for", "foreach")
        if word == "for":
            turns = self._for(label)
        elif word == "foreach":
            turns = self._foreach()
        else:
            turns = partial(loops.while_true, self.expression("loop") if word else None)
        self.expect("loop")
        body = self.statements()
        self.expect_all("end", "loop")
        self._end_label(label)
        return loops.Loop(label, turns, body, sets_found=word in ("for", "foreach"))

    def _for(self, label: str | None) -> loops.Turns:
        """A loop over numbers or over a cursor declares its own variable."""
        is_cursor = self.peek(1).word == "in" and self.names.get((self.peek(2).value,)) in self.cursors
        if not is_cursor and self.word_ahead("..", "loop") == "loop":
            targets = self.separated(self.target)
            self.expect("in")
            return partial(loops.for_rows, targets, self._query("loop"), Body())

        name = self.name()
        self.expect("in")
        if is_cursor:
            cursor = self.cursor()
            query, arguments = self.cursors[cursor].query, self._cursor_arguments(cursor)
            return partial(loops.for_rows, [Reference(self.declare(name, None, label))], query, arguments)
        reverse, first = bool(self.accept("reverse")), self.expression("..")
        self.expect("..")
        last = self.expression("by", "loop")
        step = self.expression("loop") if self.accept("by") else self.fragment("SELECT 1")
        return partial(loops.for_range, self.declare(name, INTEGER, label), [first, last, step], reverse)

    def _foreach(self) -> loops.Turns:
        targets = self.separated(self.target)
        if self.at("slice"):
            raise unsupported("FOREACH with SLICE")
        self.expect_all("in", "array")
        return partial(loops.for_each, targets, self.expression("loop"))

    def _jump(self) -> Statement:
        word = self.peek(-1).value.upper()
        label = None if self.at(";", "when") else self.name()
        targets = [is_loop for own, is_loop in self._enclosing if (own == label if label else is_loop)]
        if not targets or (word == "CONTINUE" and not targets[-1]):
            place = f'a loop with the label "{label}"' if label else "a loop"
            raise SqlError(SqlState.SYNTAX_ERROR, f"{word} cannot be used outside {place}")
        jump = Jump(word == "CONTINUE", label)
        return If([(self.expression(";"), jump)]) if self.accept("when") else jump

    # RETURN and RAISE

    def _return(self) -> Statement:
        routine, form = self.routine, self.accept("next", "query")
        if form and not routine.returns_set:
            raise SqlError(SqlState.DATATYPE_MISMATCH, f"cannot use RETURN {form.upper()} in a non-SETOF function")
        if form == "query":
            return ReturnQuery(self._query(";"))

        if not (routine.outputs or routine.returns == VOID or (routine.returns_set and not form)):
            return Return(self.expression(";"), bool(form))
        if not self.at(";"):
            state = SqlState.SYNTAX_ERROR if routine.kind == "procedure" else SqlState.DATATYPE_MISMATCH
            hint = "Use RETURN NEXT or RETURN QUERY." if routine.returns_set and not form else None
            raise SqlError(state, f"RETURN cannot have a parameter in this {routine.kind}", hint=hint)
        return Return(None, bool(form))

    def _raise(self) -> Statement:
        level = self.accept("debug", "log", "info", "notice", "warning", "exception")
        if not level and self.at(";"):
            return Raise("again")

        condition, pieces = None, []
        if self.peek().kind == "STRING":
            text = self.string()
            values = self.separated(lambda: self.expression(",", ";", "using")) if self.accept(",") else []
            pieces = split_format(text, values)
        elif not self.at("using"):
            condition = self._condition()
            condition_code(condition)  # for its error
        options = self.separated(self._raise_option) if self.accept("using") else []
        return Raise(level or "exception", condition, pieces, options)

    def _raise_option(self) -> tuple[str, Fragment]:
        name = self.expect(*RAISE_OPTIONS)
        self.expect(":=", "=")
        return name, self.expression(",", ";")

    def _assert(self) -> Statement:
        condition = self.expression(",", ";")
        message = self.expression(";") if self.accept(",") else "assertion failed"
        return If([(condition, Body())], Raise("exception", "assert_failure", [message]))

    # The statements that run SQL

    def _sql_statement(self) -> Statement:
        """INTO is cut out of the text, unless it is the INTO of INSERT INTO.

        `SELECT name INTO who FROM student` becomes the query `SELECT name FROM student`, with the target `who`.
        """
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

    def _execute(self) -> Statement:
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

    def _query(self, stop: str) -> Sql:
        if self.accept("execute"):
            return Dynamic(self.expression("using", stop), self._using(stop))
        return self.fragment(self.text_until(stop))

    # Cursors

    def _open(self) -> Statement:
        cursor = self.cursor()
        if cursor in self.cursors:
            return Body([self._cursor_arguments(cursor), Open(cursor, self.cursors[cursor].query)])
        self.refuse_scrolling()
        self.expect("for")
        return Open(cursor, self._query(";"))

    def _cursor_arguments(self, cursor: Variable) -> Body:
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

    def _fetch(self) -> Statement:
        only_moves = self.peek(-1).word == "move"
        self.accept("next", "forward")
        self.accept("from", "in")
        if self.peek(1).word not in ("into", ";", "."):
            raise unsupported("FETCH or MOVE to any row but the next")
        cursor = self.cursor()
        if not only_moves:
            self.expect("into")
        return Fetch(cursor, [] if only_moves else self.separated(self.target))

    def _end_transaction(self) -> Statement:
        if self.at("and", "to"):
            raise unsupported("this form of COMMIT or ROLLBACK in PL/pgSQL")
        return EndTransaction(commits=self.peek(-1).word == "commit")


# Each of these methods is called once its first word has been read.
STATEMENTS: dict[str, Callable[[Parser], Statement]] = {
    "if": Parser._if,
    "case": Parser._case,
    "exit": Parser._jump,
    "continue": Parser._jump,
    "return": Parser._return,
    "raise": Parser._raise,
    "assert": Parser._assert,
    "get": Parser._get_diagnostics,
    "execute": Parser._execute,
    "perform": lambda parser: RunSql(parser.expression(";"), [], discards_rows=True),
    "null": lambda parser: Body(),
    "open": Parser._open,
    "fetch": Parser._fetch,
    "move": Parser._fetch,
    "close": lambda parser: Close(parser.cursor()),
    "commit": Parser._end_transaction,
    "rollback": Parser._end_transaction,
}
