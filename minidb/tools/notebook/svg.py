"""Laying out text, tables and trees as SVG.

A `Figure` is some SVG with its size. Larger figures are made by placing smaller ones. All text is in a fixed-width
font, so its size is known without a browser. A notebook shows an SVG as an image, which cannot follow the page's
colours. So each picture has its own light background, and reads the same on a dark page.
"""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import accumulate
from typing import NamedTuple

from rich.cells import cell_len

from minidb.tools.repl.tables import clip

CHARACTER, LINE, PADDING, GAP = 8, 20, 8, 14
"""The sizes, in pixels."""
WIDEST_TEXT = 90
"""In characters."""
PAGE_WIDTH = 900
INK, FAINT, EDGE, PAPER, WHITE = "#1f2328", "#59636e", "#8c959f", "#f6f8fa", "#ffffff"


class Figure(NamedTuple):
    svg: str
    width: float
    height: float

    def at(self, x: float, y: float) -> str:
        return f'<g transform="translate({x:g} {y:g})">{self.svg}</g>'


Cell = tuple[Figure, str]
"""What is in a box, and the colour behind it."""


def document(figure: Figure) -> str:
    page = boxed(stack([figure], margin=GAP), PAPER)
    size = f'width="{page.width:g}" height="{page.height:g}" viewBox="0 0 {page.width:g} {page.height:g}"'
    font = 'font-family="Menlo, DejaVu Sans Mono, Consolas, monospace" font-size="13"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" xml:space="preserve" {size} {font}>{page.svg}</svg>'


def text(words: str, colour: str = INK, weight: str = "normal", longest: int = WIDEST_TEXT) -> Figure:
    """This is the only way into a picture for names and values, and it escapes them."""
    words = clip(words, longest).replace("\ufffe", "?").replace("\uffff", "?")  # XML cannot hold these two
    svg = f'<text x="{PADDING}" y="{LINE - 6}" fill="{colour}" font-weight="{weight}">{escape(words)}</text>'
    return Figure(svg, cell_len(words) * CHARACTER + 2 * PADDING, LINE)


def boxed(figure: Figure, fill: str = WHITE) -> Figure:
    frame = f'<rect width="{figure.width:g}" height="{figure.height:g}" fill="{fill}" stroke="{EDGE}"/>'
    return figure._replace(svg=frame + figure.svg)


def stack(figures: Sequence[Figure], gap: float = 0, margin: float = 0) -> Figure:
    """Put figures one below another."""
    *tops, end = accumulate((figure.height + gap for figure in figures), initial=margin)
    svg = "".join(figure.at(margin, top) for figure, top in zip(figures, tops, strict=True))
    return Figure(svg, max(figure.width for figure in figures) + 2 * margin, end - gap + margin)


def beside(figures: Sequence[Figure], gap: float = 0) -> Figure:
    *lefts, end = accumulate((figure.width + gap for figure in figures), initial=0)
    svg = "".join(figure.at(left, 0) for figure, left in zip(figures, lefts, strict=True))
    return Figure(svg, end - gap, max(figure.height for figure in figures))


def flow(figures: Iterable[Figure]) -> Figure:
    """Put figures side by side, and start a new row where the page is full."""
    rows: list[list[Figure]] = [[]]
    for figure in figures:
        if rows[-1] and sum(each.width + 2 * GAP for each in rows[-1]) + figure.width > PAGE_WIDTH:
            rows.append([])
        rows[-1].append(figure)
    return stack([beside(each, 2 * GAP) for each in rows], GAP)


def row(cells: Sequence[Cell]) -> Figure:
    return beside([boxed(figure, fill) for figure, fill in cells])


def column(cells: Sequence[Cell]) -> Figure:
    width = max(figure.width for figure, _ in cells)
    return stack([boxed(figure._replace(width=width), fill) for figure, fill in cells])


def table(headings: Sequence[str], rows: Iterable[Sequence[tuple[str, str]]]) -> Figure:
    """Each cell is a text and the colour behind it."""
    lines = [[(text(heading, weight="bold"), PAPER) for heading in headings]]
    lines += [[(text(words), fill) for words, fill in cells] for cells in rows]
    return beside([column(cells) for cells in zip(*lines, strict=True)])


def tree(root: Figure, subtrees: Sequence[Figure]) -> Figure:
    """Centre a root above its subtrees. Each subtree has its own root in the middle of its top edge."""
    if not subtrees:
        return root
    below = beside(subtrees, GAP)
    width = max(root.width, below.width)
    left, top = (width - below.width) / 2, root.height + (GAP if len(subtrees) == 1 else 2 * GAP)
    svg = root.at((width - root.width) / 2, 0) + below.at(left, top)
    for number, subtree in enumerate(subtrees):
        start = (width - root.width) / 2 + root.width * (number + 0.5) / len(subtrees)
        svg += f'<path d="M{start:g} {root.height:g} L{left + subtree.width / 2:g} {top:g}" stroke="{FAINT}"/>'
        left += subtree.width + GAP
    return Figure(svg, width, top + below.height)
