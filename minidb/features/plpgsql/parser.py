"""The parser of PL/pgSQL's statements. It works by *recursive descent*: each kind of statement has a method.

A method looks at the next token to decide what comes, and calls other methods for the parts. So the methods read like
the grammar. For `WHILE condition LOOP statements END LOOP`:

    statement() sees WHILE, and calls _while()
        _while() calls expression("loop"), and then _loop_body()
            _loop_body() calls statements(), which calls statement() for each

SQL itself has too many forms for this to stay short, which is why the kernel's parser is made from tables.
"""

from collections.abc import Callable

from attrs import evolve

from minidb.features.plpgsql import syntax
from minidb.features.plpgsql.messages import ERROR_PARTS, RAISE_OPTIONS, condition_code, split_format
from minidb.features.plpgsql.sql_parser import SqlParser
from minidb.features.plpgsql.syntax import Body, Statement
from minidb.features.routines.fragments import Fragment, Reference
from minidb.features.routines.routine import Routine
from minidb.features.routines.values import VOID
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT


class Parser(SqlParser):
    def __init__(self, routine: Routine, catalog_names: Namespace) -> None:
        super().__init__(routine.source, catalog_names)
        self.routine = routine
        self._enclosing: list[tuple[str | None, bool]] = []
        """The label of each block and loop around this place, and whether it is a loop."""

    def program(self) -> Statement:
        if self.accept("#"):
            self.expect("variable_conflict")
            self.on_conflict = self.expect("error", "use_column", "use_variable")
        label = self._label()
        block = evolve(self._block(label), line=1, title="statement block")
        self.accept(";")
        if self.peek().kind:
            raise self.error()
        return block

    def statements(self) -> Body:
        body = []
        while not self.at("end", "else", "elsif", "elseif", "when", "exception"):
            body.append(self.statement())
            self.expect(";")
        return tuple(body)

    def statement(self) -> Statement:
        label, outside = self._label(), self.names
        line, word = self.line, self.peek().word or ""
        if self.at("declare", "begin"):
            title, statement = "statement block", self._block(label)
        elif self.at(*LOOPS):
            self._enclosing.append((label, True))
            title, statement = word.upper(), self._loop_body(LOOPS[self.take().value](self, label), label)
        elif label:
            raise self.error()
        elif self._at_assignment():
            title, statement = "assignment", self._assignment()
        elif self.at(*STATEMENTS):
            title, statement = word.upper(), STATEMENTS[self.take().value](self)
        else:
            title, statement = "SQL statement", self.sql_statement()
        self.names = outside
        return evolve(statement, line=line, title=title)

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
        declarations = self.declarations(label) if self.at("declare") else ()
        self.expect("begin")
        block = syntax.Block(label, declarations, self.statements())
        if self.accept("exception"):
            diagnostics = tuple(self.declare(f" {part}", TEXT, is_constant=True) for part in ERROR_PARTS)
            self.give_name("sqlstate", diagnostics[0])
            self.give_name("sqlerrm", diagnostics[1])
            self.expect("when")
            block = evolve(block, handlers=tuple(self.separated(self._handler, "when")), diagnostics=diagnostics)
        self.expect("end")
        self._end_label(label)
        return block

    def _handler(self) -> syntax.Handler:
        conditions = self.separated(lambda: self.accept("others") or self._condition(), "or")
        self.expect("then")
        return syntax.Handler([condition_code(each) for each in conditions], self.statements())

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
        return syntax.Assign(target, self.expression(";"), index)

    def _get_diagnostics(self) -> Statement:
        is_stacked = self.accept("current", "stacked") == "stacked"
        self.expect("diagnostics")

        def item() -> Statement:
            line, target = self.line, self.target()
            self.expect(":=", "=")
            if self.at("pg_context", "pg_datatype_name"):
                raise unsupported(f"the diagnostic {self.name().upper()}")
            name = " " + self.expect(*(ERROR_PARTS if is_stacked else ["row_count"]))
            if (name,) not in self.names:
                message = "GET STACKED DIAGNOSTICS cannot be used outside an exception handler"
                raise SqlError(SqlState.STACKED_DIAGNOSTICS_ACCESSED_WITHOUT_ACTIVE_HANDLER, message)
            return syntax.Assign(target, self.fragment(f'SELECT "{name}"'), line=line, title="GET DIAGNOSTICS")

        return syntax.Block(None, (), tuple(self.separated(item)))

    def _branch(self, template: str = "{}") -> tuple[Fragment, Body]:
        if self.at("then"):
            raise self.error("missing expression")
        condition = self.fragment("SELECT " + template.format(self.text_until("then")))
        self.expect("then")
        return condition, self.statements()

    def _if(self) -> Statement:
        branches = [self._branch()]
        while self.accept("elsif", "elseif"):
            branches.append(self._branch())
        otherwise = self.statements() if self.accept("else") else ()
        self.expect("end")
        self.expect("if")
        return syntax.If(branches, otherwise)

    def _case(self) -> Statement:
        """`CASE x WHEN 1, 2 THEN` becomes `subject := x; IF subject IN (1, 2) THEN`."""
        line, first, template = self.line, [], "{}"
        if not self.at("when"):
            value = self.expression("when")
            first.append(syntax.Assign(Reference(self.declare(" subject", None)), value, line=line, title="CASE"))
            template = '" subject" IN ({})'
        self.expect("when")
        branches = self.separated(lambda: self._branch(template), "when")
        not_found = syntax.Raise("exception", "case_not_found", ("case not found",), line=line, title="CASE")
        otherwise = self.statements() if self.accept("else") else (not_found,)
        self.expect("end")
        self.expect("case")
        return syntax.Block(None, (), (*first, syntax.If(branches, otherwise, line=line, title="CASE")))

    # Loops

    def _loop_body(self, loop: syntax.Loop, label: str | None) -> Statement:
        if type(loop) is not syntax.Loop:
            self.expect("loop")
        body = self.statements()
        self.expect("end")
        self.expect("loop")
        self._end_label(label)
        return evolve(loop, label=label, body=body)

    def _for(self, label: str | None) -> syntax.Loop:
        """A loop over numbers or over a cursor declares its own variable."""
        is_cursor = self.peek(1).word == "in" and self.names.get((self.peek(2).value,)) in self.cursors
        if not is_cursor and self.word_ahead("..", "loop") == "loop":
            targets = self.separated(self.target)
            self.expect("in")
            return syntax.ForRows(targets, self.query("loop"))

        name = self.name()
        self.expect("in")
        if is_cursor:
            query, arguments = self.cursor_query(self.cursor())
            return syntax.ForRows([Reference(self.declare(name, None, label))], query, arguments)
        reverse, first = bool(self.accept("reverse")), self.expression("..")
        self.expect("..")
        last = self.expression("by", "loop")
        step = self.expression("loop") if self.accept("by") else self.fragment("SELECT 1")
        return syntax.ForRange(self.declare(name, INTEGER, label), (first, last, step), reverse)

    def _foreach(self, label: str | None) -> syntax.Loop:
        targets = self.separated(self.target)
        if self.at("slice"):
            raise unsupported("FOREACH with SLICE")
        self.expect("in")
        self.expect("array")
        return syntax.ForEach(targets, self.expression("loop"))

    def _jump(self) -> Statement:
        line, word = self.line, self.peek(-1).value.upper()
        label = None if self.at(";", "when") else self.name()
        targets = [is_loop for own, is_loop in self._enclosing if (own == label if label else is_loop)]
        if not targets or (word == "CONTINUE" and not targets[-1]):
            place = f'a loop with the label "{label}"' if label else "a loop"
            raise SqlError(SqlState.SYNTAX_ERROR, f"{word} cannot be used outside {place}")
        jump = syntax.Jump(word == "CONTINUE", label, line=line, title=word)
        return syntax.If([(self.expression(";"), (jump,))], ()) if self.accept("when") else jump

    # RETURN and RAISE

    def _return(self) -> Statement:
        routine, form = self.routine, self.accept("next", "query")
        if form and not routine.returns_set:
            raise SqlError(SqlState.DATATYPE_MISMATCH, f"cannot use RETURN {form.upper()} in a non-SETOF function")
        if form == "query":
            return syntax.ReturnQuery(self.query(";"))

        if not (routine.outputs or routine.returns == VOID or (routine.returns_set and not form)):
            return syntax.Return(self.expression(";"), bool(form))
        if not self.at(";"):
            state = SqlState.SYNTAX_ERROR if routine.kind == "procedure" else SqlState.DATATYPE_MISMATCH
            hint = "Use RETURN NEXT or RETURN QUERY." if routine.returns_set and not form else None
            raise SqlError(state, f"RETURN cannot have a parameter in this {routine.kind}", hint=hint)
        return syntax.Return(None, bool(form))

    def _raise(self) -> Statement:
        level = self.accept("debug", "log", "info", "notice", "warning", "exception")
        if not level and self.at(";"):
            return syntax.Raise("again")

        statement = syntax.Raise(level or "exception")
        if self.peek().kind == "STRING":
            text = self.string()
            values = self.separated(lambda: self.expression(",", ";", "using")) if self.accept(",") else []
            statement = evolve(statement, pieces=split_format(text, values))
        elif not self.at("using"):
            statement = evolve(statement, condition=self._condition())
            condition_code(str(statement.condition))
        options = self.separated(self._raise_option) if self.accept("using") else []
        return evolve(statement, options=tuple(options))

    def _raise_option(self) -> tuple[str, Fragment]:
        name = self.expect(*RAISE_OPTIONS)
        self.expect(":=", "=")
        return name, self.expression(",", ";")

    def _assert(self) -> Statement:
        line, condition = self.line, self.expression(",", ";")
        message = self.expression(";") if self.accept(",") else "assertion failed"
        failure = syntax.Raise("exception", "assert_failure", (message,), line=line, title="ASSERT")
        return syntax.If([(condition, ())], (failure,))


# Each of these methods is called once its first word has been read.

LOOPS: dict[str, Callable[[Parser, str | None], syntax.Loop]] = {
    "loop": lambda parser, label: syntax.Loop(),
    "while": lambda parser, label: syntax.While(parser.expression("loop")),
    "for": Parser._for,
    "foreach": Parser._foreach,
}

STATEMENTS: dict[str, Callable[[Parser], Statement]] = {
    "if": Parser._if,
    "case": Parser._case,
    "exit": Parser._jump,
    "continue": Parser._jump,
    "return": Parser._return,
    "raise": Parser._raise,
    "assert": Parser._assert,
    "get": Parser._get_diagnostics,
    "execute": Parser.execute,
    "perform": lambda parser: syntax.RunSql(parser.expression(";"), [], discards_rows=True),
    "null": lambda parser: syntax.Block(None, (), ()),
    "open": Parser.open,
    "fetch": Parser.fetch,
    "move": Parser.fetch,
    "close": lambda parser: syntax.Close(parser.cursor()),
    "commit": Parser.end_transaction,
    "rollback": Parser.end_transaction,
}
