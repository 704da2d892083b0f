r"""`\tokens`: the words of a statement, each above what the lexer made of it."""

from rich.cells import cell_len, set_cell_size

from minidb.kernel.parser.lexer import VALUE_TOKENS, tokenize
from minidb.tools.repl.pictures.drawing import WIDTH, legend, show
from minidb.tools.repl.shell import Shell
from minidb.tools.repl.tables import clip, counted

ROWS = {"text   ": "none", "type   ": "bold cyan", "value  ": "green"}
WIDEST_TOKEN = 30


def draw(shell: Shell, sql: str) -> None:
    tokens = list(tokenize(sql, insert_shortcut=shell.session.settings.enable_insert_shortcut))
    lines: list[list[str]] = []
    for token in tokens:
        value = token.value.value if token.type in VALUE_TOKENS else ""
        cells = [clip(text, WIDEST_TOKEN) for text in (sql[slice(*token.value.span)], token.type, value)]
        width = max(map(cell_len, cells))
        if not lines or len("value  ") + cell_len(lines[-1][0]) + width > WIDTH:
            lines.append([""] * len(ROWS))
        lines[-1] = [row + set_cell_size(cell, width + 2) for row, cell in zip(lines[-1], cells, strict=True)]
    for line in lines:
        for (label, style), row in zip(ROWS.items(), line, strict=True):
            if row.strip():
                show(shell.output, (label, "dim"), (row.rstrip(), style))
        show(shell.output)
    legend(shell.output, f"{counted(len(tokens), 'token')}. The grammar matches types, and puts values in the tree.")
