"""A cursor's rows as a table, for Jupyter and IPython."""

from collections.abc import Iterable, Sequence
from html import escape

from minidb.kernel.types.base import Category, Field
from minidb.kernel.types.batch import Batch
from minidb.tools.repl.tables import clip, counted, shown, table_lines, unpainted

ROWS_SHOWN = 50
WIDEST_LINE = 300
MOST_LINES = 200


def as_table(fields: Sequence[Field], batches: Iterable[Batch]) -> dict[str, str]:
    """The first rows, by media type."""
    first, count = [], 0
    for batch in batches:
        if count < ROWS_SHOWN:
            first.append(batch[: ROWS_SHOWN - count].copy())
        count += len(batch)
    footer = counted(count, "row")
    if count > ROWS_SHOWN:
        footer = f"the first {ROWS_SHOWN} of {footer}"
    *lines, _ = table_lines(fields, first, "utf-8", unpainted)

    def row(tag: str, texts: Sequence[str]) -> str:
        return f"<tr>{''.join(_cell(tag, text, field) for text, field in zip(texts, fields, strict=True))}</tr>"

    rows = (values for batch in first for values in zip(*map(shown, batch.columns), strict=True))
    body = "".join(row("td", [value.decode() for value in values]) for values in rows)
    head = row("th", [field.name for field in fields])
    html = f"<table><thead>{head}</thead><tbody>{body}</tbody></table><p>({footer})</p>"
    return {"text/plain": f"{''.join(lines)}({footer})", "text/html": html}


def _cell(tag: str, text: str, field: Field) -> str:
    """`pre` keeps a plan's indentation, and stops Jupyter from typesetting what stands between dollar signs."""
    lines = [clip(line, WIDEST_LINE) for line in text.split("\n", MOST_LINES)]
    side = "right" if field.type.category is Category.NUMBER else "left"
    inner = escape("\n".join(lines))
    return f'<{tag} style="text-align: {side}"><pre style="margin: 0; background: none">{inner}</pre></{tag}>'
