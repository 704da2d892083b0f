r"""`\sortkey`: the keys that strings sort by, in the order that those keys give."""

from itertools import zip_longest

from minidb.kernel.binder.expressions import named_collation
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import NOWHERE
from minidb.kernel.types.text import TEXT
from minidb.tools.repl.pictures.drawing import grid, legend
from minidb.tools.repl.shell import Shell
from minidb.tools.repl.tables import clip

LEVELS = ("letters", "accents", "case", "fourth", "fifth")
LINE_BYTES = 6


def draw(shell: Shell, name: str, *texts: str) -> None:
    names = shell.session.names(as_query=False)
    if (collation := named_collation(ast.CollationName(name.strip('"'), span=NOWHERE), names)).is_default:
        collation = names.catalog.collation
    keyed = sorted(zip(collation.sort_keys(TEXT.column(texts).values).tolist(), texts, strict=True))
    if collation.is_c or collation.own_key:
        grid(shell.output, ["text", "key"], [([clip(text, 20), key.hex(" ")], "none") for key, text in keyed])
        source = "the stored bytes, so a sort need not build it" if collation.is_c else "what the extension made"
        return legend(shell.output, f"In sorted order. The key is {source}.")

    # ICU puts a byte 01 after each level but the last, which ends in 00. What follows that is the text itself.
    levels = [key.partition(b"\0")[0].split(b"\1") for key, _ in keyed]
    headings, rows = LEVELS[: len(levels[0])], []
    for number, (key, text) in enumerate(keyed):
        pairs = zip(headings, levels[number - 1], levels[number], strict=False)
        differing = (heading for heading, above, own in pairs if above != own)
        reason = "" if not number else "(equal)" if key == keyed[number - 1][0] else next(differing, "its bytes")
        lines = zip_longest([clip(text, 12)], *map(_hex_lines, levels[number]), [reason], fillvalue="")
        rows += [(cells, "none") for cells in lines]
    grid(shell.output, ["text", *headings, "decided by"], rows)
    return legend(shell.output, "In sorted order. A key is its levels end to end, so the first to differ decides.")


def _hex_lines(level: bytes) -> list[str]:
    return [level[at : at + LINE_BYTES].hex(" ") for at in range(0, len(level), LINE_BYTES)]
