r"""`\plan`: a statement's plan at each step, from the binder to the operators. It is `EXPLAIN (RULES)` in colour."""

from textwrap import wrap

from minidb.kernel.parser import ast
from minidb.tools.repl.pictures.drawing import WIDTH, legend
from minidb.tools.repl.pictures.trial import one_statement, trial
from minidb.tools.repl.shell import Shell

STYLES = {" ": "none", "*": "green"}


def draw(shell: Shell, sql: str) -> None:
    with trial(session := shell.session):
        statement = one_statement(session, sql)
        options = ast.Option("rules", span=statement.span), ast.Option("costs", "off", span=statement.span)
        result = session.execute(ast.Explain(statement, options, span=statement.span))
        lines = [line for batch in result for line in batch.column(0).to_list()]
    for line in lines:
        indent = len(line) - len(line.lstrip("* ->")) + 4
        # Deep in a plan there is no room to wrap in, and a long line is easier to read than a broken tree.
        for part in wrap(line, WIDTH, subsequent_indent=" " * indent) if indent <= WIDTH // 2 else [line]:
            shell.output.say(part, STYLES.get(line[0], "bold"))
    legend(shell.output, "Rows flow upward. * marks what a rule made, changed or moved. Nothing was run.")
